// Kernels that take different parts of an SM. The last has the parameters of those in tests/preload.

template <int kFloats>
__global__ void tiled(float* values) {
  __shared__ float tile[kFloats];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[blockIdx.x % kFloats];
}
template __global__ void tiled<4096>(float*);

// It has all the registers that full occupancy allows, so the loop's own cost it a block.
extern "C" __global__ void __launch_bounds__(1024) crowded(unsigned tag, char, double, int* out) {
  constexpr int kValues = 22;
  out += blockIdx.x * blockDim.x + threadIdx.x;
  int values[kValues];
  for (int i = 0; i < kValues; ++i) values[i] = out[i];
#pragma unroll 1
  for (unsigned round = 0; round < tag; ++round) {
    for (int i = 0; i < kValues; ++i) values[i] *= values[(i + 1) % kValues];
  }
  for (int i = 0; i < kValues; ++i) out[i] = values[i];
}
