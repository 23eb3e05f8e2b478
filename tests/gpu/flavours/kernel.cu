// The last bits of its results depend on what the compiler fuses and approximates. NVRTC compiles it too.

#ifdef SEPARATE
extern __device__ float product(float a, float b);
#else
static __device__ __attribute__((noinline)) float product(float a, float b) { return a * b; }
#endif

__device__ float offset = 0.3F;
__constant__ float scale = 1e-3F;

extern "C" __global__ void rounds(float4* results) {
  __shared__ float inputs[128];
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  inputs[threadIdx.x] = at * scale + offset;
  __syncthreads();
  const float x = inputs[threadIdx.x];
  const float y = inputs[127 - threadIdx.x];
  float fusable;
  asm("{ .reg .f32 t; mul.f32 t, %1, %1; add.f32 %0, t, %2; }" : "=f"(fusable) : "f"(x), "f"(y));
  results[at] = {y * y + x, fusable, product(x, y) + x, sinf(x) / y};
}
