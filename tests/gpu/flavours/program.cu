#include "kernel.cu"
#include "results.h"

int main() {
  std::vector<std::uint32_t> words(kWords);
  float4* results = nullptr;
  if (cudaMalloc(&results, kWords * 4) != cudaSuccess || cudaMemset(results, 0, kWords * 4) != cudaSuccess) return 1;
  rounds<<<kBlocks, kThreads>>>(results);
  if (cudaMemcpy(words.data(), results, kWords * 4, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  return finish(words);
}
