#pragma once

#include <deque>
#include <string>

#include "tests/preload/programs/program.h"

namespace program {

/// A stream that always has a few launches queued, however slow the host is.
class BusyStream {
 public:
  BusyStream(const Code& code, const std::string& kernel, CUstream stream = create_stream())
      : launch_(code, kernel), stream_(stream), ends_(kDepth) {
    for (CUevent& end : ends_) check(cuEventCreate(&end, CU_EVENT_DISABLE_TIMING));
  }

  void top_up() {
    while (cuEventQuery(ends_.front()) == CUDA_SUCCESS) {
      launch_.run(stream_);
      check(cuEventRecord(ends_.front(), stream_));
      ends_.push_back(ends_.front());
      ends_.pop_front();
    }
  }

  void switch_to(const Code& code, const std::string& kernel) { launch_ = Launch(code, kernel); }

  /// Queues a kernel that ends only after a signal.
  void block(const Code& code) {
    Launch waits(code, "waits");
    waits.grid = {1};
    waits.run(stream_);
    // Enough behind it for one to be marked.
    for (int i = 0; i < 64; ++i) launch_.run(stream_);
  }

 private:
  static constexpr std::size_t kDepth = 4;

  Launch launch_;
  CUstream stream_;
  std::deque<CUevent> ends_;
};

}  // namespace program
