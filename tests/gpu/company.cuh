// Two streams that compete, as a background against which a case does something else.
#pragma once
#include <atomic>
#include <chrono>
#include <thread>

#include "case.cuh"

// Both add one to each of their elements, so a block that runs twice or never shows at the end.
extern "C" __global__ void count_slowly(int* counts, float seed) {
  float chains[8];
  for (int i = 0; i < 8; ++i) chains[i] = seed + i + threadIdx.x;
#pragma unroll 16
  for (int round = 0; round < 512; ++round)
    for (float& chain : chains) chain = chain * 0.999F + 0.5F;
  float sum = 0;
  for (float chain : chains) sum += chain;
  counts[blockIdx.x * blockDim.x + threadIdx.x] += sum > 0 ? 1 : 2;
}

extern "C" __global__ void count_widely(int4* counts) {
  int4& mine = counts[blockIdx.x * blockDim.x + threadIdx.x];
  const int4 before = mine;
  mine = {before.x + 1, before.y + 1, before.z + 1, before.w + 1};
}

constexpr int kSlowElements = kBlocks * 256;
constexpr int kWideBlocks = 4 * kBlocks;
constexpr int kWideElements = kWideBlocks * 256 * 4;

inline void queue_slow(int* counts, cudaStream_t stream) { count_slowly<<<kBlocks, 256, 0, stream>>>(counts, 1); }

inline void queue_wide(int* counts, cudaStream_t stream) {
  count_widely<<<kWideBlocks, 256, 0, stream>>>(reinterpret_cast<int4*>(counts));
}

inline void pause_for(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

class Company {
 public:
  /// Without `own_streams` each thread uses its default stream.
  explicit Company(bool own_streams = true) : slow_{zeros(kSlowElements)}, wide_{zeros(kWideElements)} {
    slow_.thread = std::thread([=, this] { repeat(slow_, queue_slow, own_streams); });
    wide_.thread = std::thread([=, this] { repeat(wide_, queue_wide, own_streams); });
  }

  void stop_and_check() {
    stopping_ = true;
    slow_.thread.join();
    wide_.thread.join();
    expect(slow_.counts, kSlowElements, [this](size_t) { return slow_.launches; });
    expect(wide_.counts, kWideElements, [this](size_t) { return wide_.launches; });
  }

 private:
  struct Tenant {
    int* counts;
    int launches = 0;
    std::thread thread{};
  };

  void repeat(Tenant& tenant, void (*queue)(int*, cudaStream_t), bool own_stream) {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    const cudaStream_t stream = own_stream ? new_stream() : cudaStreamPerThread;
    while (!stopping_) {
      for (int i = 0; i < 4; ++i, ++tenant.launches) queue(tenant.counts, stream);
      OK(cudaStreamSynchronize(stream));
    }
  }

  std::atomic<bool> stopping_{false};
  Tenant slow_, wide_;
};
