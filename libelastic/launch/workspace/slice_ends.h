#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

namespace elastic::launch {

/// Where each stream's last slices end. A launch that may wait comes after them: between two slices it could take the
/// whole GPU, which it could not from a launch in one piece.
class SliceEnds {
 public:
  static constexpr std::uint32_t kStreams = 1024;

  /// `mutex` is held from before a launch finds that nothing waits until its end is recorded.
  struct End {
    std::mutex mutex;
    CUevent event = nullptr;
    bool is_queued = false;
  };

  /// Takes a stream's lease.
  End& of(std::uint32_t slot);

  bool is_any_queued();
  void finish_before(CUstream stream);

 private:
  std::array<End, kStreams> ends_;
  std::atomic<std::uint32_t> used_{0};
};

}  // namespace elastic::launch
