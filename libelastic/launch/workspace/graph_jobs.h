#pragma once

#include <cuda.h>

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

namespace elastic::launch {

/// The jobs of a context's graph nodes. Unlike a stream's, they are held until they are given back.
class GraphJobs {
 public:
  static constexpr std::uint32_t kCount = 2048;

  /// Hands out the kCount cleared jobs from `first` on.
  void start_at(CUdeviceptr first) { first_ = first; }

  /// These query events, so the thread's capture mode must be relaxed.
  std::optional<CUdeviceptr> take();
  /// The jobs are free once `ended` has been reached; it is then destroyed.
  void give_back(std::vector<CUdeviceptr> jobs, CUevent ended);

 private:
  struct Returned {
    std::vector<CUdeviceptr> jobs;
    CUevent ended;
  };

  void reclaim();

  CUdeviceptr first_ = 0;
  std::mutex mutex_;
  std::uint32_t used_ = 0;
  std::vector<CUdeviceptr> free_;
  std::deque<Returned> returned_;
};

}  // namespace elastic::launch
