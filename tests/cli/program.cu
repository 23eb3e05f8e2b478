// A kernel for each set of modes. The tests build it into every kind of file and never run it.

extern "C" __global__ void plain(int* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = gridDim.x; }

extern "C" __global__ void returns_early(int* out) {
  if (out[threadIdx.x] == 0) return;
  __syncthreads();
  out[threadIdx.x] = out[0];
}

extern "C" __global__ void spins(const volatile int* flag) {
  while (*flag == 0) {
  }
}

int main() {}
