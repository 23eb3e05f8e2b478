// Kernels that take different parts of an SM. The crowded ones have the parameters of those in tests/preload.

template <int kFloats>
__global__ void tiled(float* values) {
  __shared__ float tile[kFloats];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[blockIdx.x % kFloats];
}
template __global__ void tiled<4096>(float*);

template <int kValues>
__device__ void juggle(unsigned tag, int* out) {
  out += blockIdx.x * blockDim.x + threadIdx.x;
  int values[kValues];
  for (int i = 0; i < kValues; ++i) values[i] = out[i];
#pragma unroll 1
  for (unsigned round = 0; round < tag; ++round) {
    for (int i = 0; i < kValues; ++i) values[i] *= values[(i + 1) % kValues];
  }
  for (int i = 0; i < kValues; ++i) out[i] = values[i];
}

// Which of them has just the registers that full occupancy allows, so that a loop's cost it a block, depends on ptxas.
#define CROWDED(values)                                                                                       \
  extern "C" __global__ void __launch_bounds__(1024) crowded_##values(unsigned tag, char, double, int* out) { \
    juggle<values>(tag, out);                                                                                 \
  }
CROWDED(22)
CROWDED(23)
CROWDED(24)
CROWDED(25)
CROWDED(26)
