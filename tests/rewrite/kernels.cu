// What nvcc makes of module state, calls and ids. The tests compile it to PTX, optimised and for debugging.
#include <cassert>
#include <cstdio>

__constant__ float weights[16];
__device__ int counts[16];
__device__ int* first_count = counts;
__managed__ int managed;

__device__ __noinline__ unsigned fibonacci(unsigned n) {
  return n < 2 ? blockIdx.y + threadIdx.x : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ __noinline__ float read(const float* anywhere) { return anywhere[blockIdx.x % 8]; }

extern "C" __global__ void state(float* out) {
  static int calls;
  out[blockIdx.x] = weights[threadIdx.x % 16] + read(weights + 4) + atomicAdd(&calls, 1);
  atomicAdd(&counts[3], managed + *first_count);
}

extern "C" __global__ void recursion(unsigned* out) { out[blockIdx.x] = fibonacci(gridDim.x % 8); }

extern "C" __global__ void asserts(double* out) { assert(out != nullptr); }

extern "C" __global__ void library_calls(double* out) {
  printf("block %u of %u\n", blockIdx.x, gridDim.x);
  out[blockIdx.x] = sin(out[blockIdx.x]);
}

extern "C" __global__ void __launch_bounds__(256, 4) dynamic_tile(float* out) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = out[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
