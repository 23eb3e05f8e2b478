// Kernels with what libraries seldom have. None is run.

#include <cassert>
#include <cstdio>

#define KERNEL extern "C" __global__ void

__device__ int counter;
__device__ int large[1 << 20];
__managed__ int managed;
__constant__ int weights[4];
__constant__ int unread[4];

KERNEL uses_variables(int* out) { out[blockIdx.x] = counter + managed + weights[2] + large[blockIdx.y]; }
KERNEL has_no_parameters() { counter = gridDim.z; }
KERNEL asserts(int number) { assert(number != 7); }
KERNEL prints(int number) { printf("%d", number); }

struct Large {
  int words[1020];
};
KERNEL has_large_parameters(Large given, int* out) { out[blockIdx.x] = given.words[threadIdx.x]; }

__device__ __noinline__ float callee(float x) { return x / (x + blockIdx.y); }
KERNEL jumps(int* out, float* floats) {
  __shared__ int words[64];
  words[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  switch (words[5]) {
    case 0: out[1] = 3; break;
    case 1: out[7] += 1; break;
    case 2: floats[3] = callee(floats[2]); break;
    case 3: out[9] ^= out[3]; break;
    case 4: floats[8] = floats[9]; break;
    case 5: out[44] = 1; break;
    case 6: out[99] = blockIdx.z; break;
    case 7: out[98] -= 5;
  }
  __syncthreads();
}

KERNEL samples(cudaTextureObject_t texture, cudaSurfaceObject_t surface, float4* out, float x) {
  out[0] = tex2D<float4>(texture, x, x + 1);
  out[1] = tex2Dgather<float4>(texture, x, x);
  out[2].x = tex1Dfetch<float>(texture, threadIdx.x) + surf2Dread<float>(surface, 4, threadIdx.x);
  surf2Dwrite(out[3], surface, 16, threadIdx.x);
}

KERNEL computes(unsigned* words, float4* vectors) {
  int all_match = 0;
  words[0] = __vabsdiffu4(words[1], words[2]) + __usad(words[3], words[4], words[5]) + __brev(blockIdx.x);
  words[6] = __match_all_sync(~0U, words[7], &all_match) + all_match + __syncthreads_count(words[8]);
  vectors[0] = atomicAdd(vectors + 1, vectors[2]);
  asm volatile("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%0, {%1}], [%2];" ::"l"(vectors),
               "r"(words[9]), "r"(words[10]));
}

// The add may change the word, so that is loaded in each round.
KERNEL polls_plainly(const int* arrived, int* rounds, int count) {
  while (*arrived < count) atomicAdd(rounds, 1);
}
