// A kernel that is elastic as written: it needs no PTX and no compiling at run time. It counts bytes on a quarter of
// the GPU, and is given all of it while it runs.
#include <elastic/blocks.cuh>
#include <elastic/elastic.hpp>

#include <cstdio>
#include <vector>

constexpr unsigned kValues = 256;  // and the threads of a block
constexpr unsigned kBytesPerBlock = 16384;

__global__ void histogram(const unsigned char* bytes, unsigned* counts, elastic::Blocks blocks) {
  __shared__ unsigned own_counts[kValues];
  for (const uint3 block : blocks) {
    own_counts[threadIdx.x] = 0;
    __syncthreads();
    const unsigned char* own_bytes = bytes + std::size_t{block.x} * kBytesPerBlock;
    for (unsigned i = threadIdx.x; i < kBytesPerBlock; i += kValues) atomicAdd(&own_counts[own_bytes[i]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], own_counts[threadIdx.x]);
  }
}

__global__ void fill(unsigned char* bytes, elastic::Blocks blocks) {
  for (const uint3 block : blocks) bytes[std::size_t{block.x} * kValues + threadIdx.x] = threadIdx.x;
}

int main() try {
  using elastic::throw_on_failure;
  constexpr unsigned kBytes = 1U << 30;
  const elastic::Stream stream;
  unsigned char* bytes = nullptr;
  unsigned* counts = nullptr;
  throw_on_failure(cudaMalloc(&bytes, kBytes));
  throw_on_failure(cudaMalloc(&counts, kValues * sizeof(unsigned)));
  throw_on_failure(cudaMemsetAsync(counts, 0, kValues * sizeof(unsigned), stream));

  // Given `{}`, such a kernel is an ordinary one.
  fill<<<kBytes / kValues, kValues, 0, stream>>>(bytes, {});
  throw_on_failure(cudaStreamSynchronize(stream));

  const elastic::Config on_a_quarter{kBytes / kBytesPerBlock, kValues, 0, stream, elastic::share(0.25)};
  elastic::Job job = elastic::launch_resizable(histogram, on_a_quarter, bytes, counts);
  job.resize(elastic::share(1));

  std::vector<unsigned> result(kValues);
  throw_on_failure(cudaMemcpyAsync(result.data(), counts, kValues * sizeof(unsigned), cudaMemcpyDeviceToHost, stream));
  throw_on_failure(cudaStreamSynchronize(stream));
  const bool is_right = result == std::vector<unsigned>(kValues, kBytes / kValues);
  std::puts(is_right ? "every byte was counted once" : "the counts are wrong");
  return is_right ? 0 : 1;
} catch (const elastic::Failure& failure) {
  std::fprintf(stderr, "elastic_kernel: %s\n", failure.what());
  return 1;
}
