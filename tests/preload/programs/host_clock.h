#pragma once

#include <chrono>
#include <thread>

#include "tests/preload/programs/program.h"
#include "tests/support/fake_driver/control.h"

namespace program {

/// Lets as much time pass on the GPU as has on the host.
class HostClock {
 public:
  explicit HostClock(CUcontext context)
      : thread_([context](const std::stop_token& stop) {
          check(cuCtxSetCurrent(context));
          for (auto reached = std::chrono::steady_clock::now(); !stop.stop_requested();) {
            std::this_thread::sleep_for(std::chrono::microseconds(200));
            const auto passed =
                std::chrono::floor<std::chrono::microseconds>(std::chrono::steady_clock::now() - reached);
            check(fakePassTime(passed.count()));
            reached += passed;
          }
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace program
