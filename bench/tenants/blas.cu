// A closed kernel. It is built only where the toolkit has cuBLAS.

#include <cublas_v2.h>

#include "tenant.cuh"

TENANT(synthetic, gemm) {
  constexpr int kSide = 4096;
  float* c = random_array<float>(kSide * kSide);
  const float* a = random_array<float>(kSide * kSide, 1);
  const float* b = random_array<float>(kSide * kSide, 2);
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  return {c, kSide * kSide, [=](cudaStream_t stream) {
            const float one = 1;
            const float zero = 0;
            check(cublasSetStream(blas, stream));
            check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, a, kSide, b, kSide, &zero, c,
                              kSide));
          }};
}
