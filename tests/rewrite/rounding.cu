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
