// Two threads that share a stream.

#include <atomic>
#include <thread>

#include "tests/preload/programs/program.h"

namespace program {

/// One launches, and the other fills a word over and over: in the same stream, or with `fills=legacy` in that one.
SCENARIO(shared_stream) {
  CUcontext context = open_device();
  const Code code;
  const Launch launch(code, "plain");
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  CUdeviceptr word = 0;
  check(cuMemAlloc(&word, 1));
  launch.run(stream);

  CUstream filled = option("fills") == "legacy" ? nullptr : stream;
  std::atomic<int> fills{0};
  std::atomic<bool> stop{false};
  std::thread other([&] {
    check(cuCtxSetCurrent(context));
    for (; !stop; ++fills) check(cuMemsetD8Async(word, 1, 1, filled));
  });
  for (int round = 0; round < 300; ++round) {
    while (fills <= round) std::this_thread::yield();
    launch.run(stream);
  }
  stop = true;
  other.join();
  check(cuCtxSynchronize());
}

}  // namespace program
