// Kernels in which the assembler chooses what to fuse, and chooses otherwise if the constants are loaded from memory.

__constant__ float damping, force, time_step;
__constant__ double wide[3];

extern "C" __global__ void constants(float* out, int steps) {
  const float x = out[threadIdx.x];
  float v = 0;
  for (int i = 0; i < steps; ++i) v = v * damping + x - force * time_step;
  out[threadIdx.x] = v;
}

extern "C" __global__ void doubles(double* out, int steps) {
  const double x = out[threadIdx.x];
  double v = 0;
  for (int i = 0; i < steps; ++i) v = v * wide[0] + x - wide[1] * wide[2];
  out[threadIdx.x] = v;
}

// The first product vanishes too, though it is the second that is fused.
extern "C" __global__ void exact_product(float* out) {
  float sum;
  asm("{ .reg .f32 a, b; mul.f32 a, %1, 0fBF800000; mul.f32 b, %2, %3; add.f32 %0, a, b; }"
      : "=f"(sum)
      : "f"(out[0]), "f"(out[1]), "f"(out[2]));
  out[threadIdx.x] = sum;
}

// The assembler sees through the second product, and fuses the first.
extern "C" __global__ void behind_exact_product(float* out) {
  asm("{ .reg .f32 a; mul.f32 a, %1, %2; mul.f32 a, a, 0fBF800000; sub.f32 %0, a, %3; }"
      : "=f"(out[blockIdx.x])
      : "f"(out[0]), "f"(out[1]), "f"(out[2]));
}

// Which of its products is fused depends on whether the code is relocatable.
extern "C" __global__ void two_products(double* out, double p) {
  asm("{ .reg .f64 a, b, c; mul.f64 a, %1, 0dBFF0000000000000; mul.f64 a, %2, a;"
      "div.rn.f64 b, %3, %4; add.f64 c, %3, %4; mul.f64 b, b, c; sub.f64 %0, a, b; }"
      : "=d"(out[threadIdx.x])
      : "d"(wide[2]), "d"(out[0] + p), "d"(wide[1]), "d"(out[1]));
}

// Each sum has one term that is a product only on some paths, and there are too many to try one by one.
extern "C" __global__ void many_doubts(const float* in, float* out) {
#pragma unroll
  for (int i = 0; i < 40; ++i, in += 4) {
    asm("{ .reg .pred p; .reg .f32 a, b; mul.f32 a, %1, %2; mul.f32 b, %3, %4; setp.gt.f32 p, %3, 0f00000000;"
        "selp.f32 b, b, %4, p; sub.f32 %0, a, b; }"
        : "=f"(out[i])
        : "f"(in[0]), "f"(in[1]), "f"(in[2]), "f"(in[3]));
  }
}

// The compiler repeats the first sums on each path into the unrolled loop, and the assembler merges them again.
extern "C" __global__ void repeated_sums(float* out, int rounds) {
  float chains[8];
  for (int i = 0; i < 8; ++i) chains[i] = threadIdx.x * 1e-3f + i;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    for (float& value : chains) value = value * 0.999f + 0.5f;
  }
  float sum = 0;
  for (const float value : chains) sum += value;
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
