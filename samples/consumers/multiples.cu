// Multiplies a million numbers on a quarter of the GPU, with the CUDA runtime and elastic.hpp.
#include <cstdio>
#include <elastic/elastic.hpp>
#include <vector>

constexpr unsigned kBlocks = 4096;
constexpr unsigned kThreads = 256;
constexpr unsigned kCount = kBlocks * kThreads;
constexpr unsigned kFactor = 7;
constexpr int kNoGpu = 77;

__global__ void multiples(unsigned* out, unsigned factor) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  out[index] = index * factor;
}

int main() try {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::printf("libelastic %s is linked, but there is no GPU to launch on\n", elastic_version());
    return kNoGpu;
  }

  unsigned* out = nullptr;
  elastic::throw_on_failure(cudaMalloc(&out, kCount * sizeof(unsigned)));
  const elastic::Stream stream;
  elastic::launch(multiples, {kBlocks, kThreads, 0, stream, elastic::share(0.25)}, out, kFactor);

  std::vector<unsigned> results(kCount);
  elastic::throw_on_failure(cudaMemcpyAsync(results.data(), out, kCount * sizeof(unsigned), cudaMemcpyDefault, stream));
  elastic::throw_on_failure(cudaStreamSynchronize(stream));
  for (unsigned i = 0; i < kCount; ++i) {
    if (results[i] == i * kFactor) continue;
    std::fprintf(stderr, "error: %u times %u came out as %u\n", i, kFactor, results[i]);
    return 1;
  }
  std::printf("libelastic %s: %u multiples are right, on a quarter of the GPU\n", elastic_version(), kCount);
  return 0;
} catch (const elastic::Failure& failure) {
  std::fprintf(stderr, "error: %s\n", failure.what());
  return 1;
}
