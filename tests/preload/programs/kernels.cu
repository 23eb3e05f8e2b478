// The fake driver runs none of this: it gives a kernel the behaviour that its name begins with. The library does read
// the code, to decide on a mode. All kernels have the same parameters, with padding between them.

#define KERNEL(name) extern "C" __global__ void name(unsigned tag, char small, double wide, int* out)
#define PLAIN_KERNEL(name) \
  KERNEL(name) { out[blockIdx.x * blockDim.x + threadIdx.x] = static_cast<int>(tag + small + wide); }

PLAIN_KERNEL(plain)
PLAIN_KERNEL(other)
PLAIN_KERNEL(arithmetic)
PLAIN_KERNEL(arithmetic_too)
PLAIN_KERNEL(bandwidth)
PLAIN_KERNEL(batch)
PLAIN_KERNEL(request)
PLAIN_KERNEL(lasts)
PLAIN_KERNEL(signals)

KERNEL(waits) {
  while (*static_cast<volatile int*>(out) == 0) {
  }
}

KERNEL(returns_early) {
  if (out[threadIdx.x] == 0) return;
  __syncthreads();
  out[threadIdx.x] = out[blockIdx.x];
}

// In a grid of several rows, blocks share a word.
KERNEL(counts_its_word_down) {
  do {
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] -= 1;
    __syncthreads();
  } while (out[blockIdx.x] > 0);
}

// As large as an elastic::Blocks.
struct Record {
  unsigned long long words[12];
};

extern "C" __global__ void own_loop(unsigned tag, char small, double wide, int* out, Record record) {
  out[record.words[0]] = static_cast<int>(tag + small + wide);
}

__device__ int counter;
__constant__ int weights[4];

KERNEL(uses_variables) { counter = weights[blockIdx.x % 4]; }

KERNEL(__cluster_dims__(2, 3, 1) clustered) { out[blockIdx.x] = static_cast<int>(blockIdx.y); }
