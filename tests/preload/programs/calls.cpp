// Scenarios for the driver's calls by their class. Most have a second thread that makes them.

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdio>
#include <semaphore>
#include <thread>
#include <tuple>

#include "interpose/forwarded_hook_list.h"
#include "tests/preload/programs/any_call.h"
#include "tests/preload/programs/program.h"
#include "tests/support/fake_driver/control.h"

// By their symbols, since a toolkit may be too old to declare them.
CUresult begin_recapture(CUstream, CUstreamCaptureMode, CUgraph, void*, void*) asm("cuStreamBeginRecaptureToGraph");
CUresult begin_capture_to_graphics(CUstream, void*) asm("cuStreamBeginCaptureToCig");
CUresult end_capture_to_graphics(CUstream) asm("cuStreamEndCaptureToCig");

namespace program {
namespace {

using any_call::Row;
using any_call::Words;
using Word = Words::value_type;

CUstream create_blocking_stream() {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  return stream;
}

/// Those that the option `calls` names, by their symbol or their class; else all.
std::vector<Row> chosen_rows() {
  std::vector<Row> rows = any_call::rows();
  const std::string chosen = option("calls");
  std::erase_if(rows, [&](const Row& row) { return !chosen.empty() && row.symbol != chosen && row.kind != chosen; });
  return rows;
}

/// Calls the hook, checks that every argument arrives, and has `answer` stand for the driver.
CUresult make(const Row& row, CUstream stream, const std::function<CUresult()>& answer) {
  Words words = {101, 102, 103, 104, 105, 106, 107, 108, 109};
  if (row.stream >= 0) words[row.stream] = std::bit_cast<Word>(stream);
  any_call::set_answer([&](const Words& arrived) {
    if (!std::equal(words.begin(), words.begin() + row.count, arrived.begin())) check(CUDA_ERROR_INVALID_VALUE);
    return answer();
  });
  using Function = CUresult (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word);
  return std::apply(reinterpret_cast<Function>(dlsym(RTLD_NEXT, row.symbol)), words);
}

CUresult succeed() { return CUDA_SUCCESS; }

/// A launch and a copy that the library splits if it may.
class Splittable {
 public:
  explicit Splittable(CUstream first) : launch_(code_, "plain") {
    check(cuMemHostAlloc(&host_, kBytes, 0));
    check(cuMemAlloc(&device_, kBytes));
    queue(first);
  }

  void queue(CUstream stream) const {
    if (option("split") != "copy") return check(launch_.run(stream));
    check(cuMemcpyHtoDAsync(device_, host_, kBytes / 4, beside_));
    check(cuMemcpyHtoDAsync(device_, host_, kBytes, stream));
  }

 private:
  static constexpr std::size_t kBytes = std::size_t{2} << 20;

  Code code_;
  Launch launch_;
  void* host_ = nullptr;
  CUdeviceptr device_ = 0;
  CUstream beside_ = create_stream();
};

/// Runs `work` while another thread is inside the call.
void during(CUcontext context, const Row& row, CUstream stream, const std::function<void()>& work) {
  std::binary_semaphore has_entered(0);
  std::binary_semaphore may_leave(0);
  std::thread other([&] {
    check(cuCtxSetCurrent(context));
    check(make(row, stream, [&] {
      has_entered.release();
      may_leave.acquire();
      return CUDA_SUCCESS;
    }));
  });
  has_entered.acquire();
  work();
  may_leave.release();
  other.join();
}

}  // namespace

/// During each call, queues work that is ordered with it and work that is not. Then it queues the first again.
SCENARIO(during_each_call) {
  CUcontext context = open_device();
  CUstream own = create_blocking_stream();
  const Splittable work(own);
  // Streams may share a lock, but not those that are made one after another.
  CUstream unrelated = create_stream();
  for (const Row& row : chosen_rows()) {
    using namespace elastic::interpose;
    const bool is_per_thread = std::string_view(row.symbol).ends_with("_ptds");
    CUstream ordered = is_per_thread ? CU_STREAM_LEGACY : own;
    std::printf("{\"call\": \"%s\", \"in_every_stream\": %d, \"may_wait\": %d}\n", row.symbol,
                row.stream == kEveryStream ? 1 : 0, row.kind == "queueing" ? 0 : 1);
    during(context, row, own, [&] {
      work.queue(ordered);
      // A second stream of large copies would keep them all whole.
      if (option("split") != "copy") work.queue(unrelated);
    });
    work.queue(ordered);
    check(cuCtxSynchronize());
  }
}

/// One thread queues work, and the other makes the call over and over. In the driver it becomes a fill of one byte.
SCENARIO(beside_a_call) {
  CUcontext context = open_device();
  CUstream stream = create_blocking_stream();
  const Splittable work(stream);
  CUdeviceptr byte = 0;
  check(cuMemAlloc(&byte, 1));
  const Row row = chosen_rows().at(0);
  std::atomic<int> calls{0};
  std::atomic<int> rounds{0};
  constexpr int kRounds = 100;
  std::thread other([&] {
    check(cuCtxSetCurrent(context));
    for (; rounds < kRounds; ++calls) {
      check(make(row, stream, [&] { return cuMemsetD8Async(byte, 1, 1, stream); }));
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  });
  for (; rounds < kRounds; ++rounds) {
    while (calls <= rounds) std::this_thread::yield();
    work.queue(stream);
  }
  other.join();
  check(cuCtxSynchronize());
}

/// The first launch of a kernel, while the call is in progress in another stream.
SCENARIO(load_during_a_call) {
  CUcontext context = open_device();
  const Code code;
  during(context, chosen_rows().at(0), create_stream(), [&] { Launch(code, "plain").run(create_stream()); });
  check(cuCtxSynchronize());
}

/// Makes the call before anything is loaded, and then launches.
SCENARIO(launch_after_a_call) {
  open_device();
  check(make(chosen_rows().at(0), create_stream(), succeed));
  Launch(Code(), "plain").run(create_stream());
  check(cuCtxSynchronize());
}

/// Launches during a capture that begins as the option `begins` says, and after it.
SCENARIO(other_captures) {
  open_device();
  const Code code;
  const Launch launch(code, "plain");
  CUstream stream = create_stream();
  launch.run(stream);
  if (option("begins") == "recapture") {
    any_call::set_answer([&](const Words&) { return cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL); });
    check(begin_recapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL, nullptr, nullptr, nullptr));
    check(launch.run_quietly(stream, 0));
    CUgraph graph = nullptr;
    check(cuStreamEndCapture(stream, &graph));
  } else {
    // The driver need not say that such a stream is capturing, and the fake does not.
    any_call::set_answer([](const Words&) { return CUDA_SUCCESS; });
    check(begin_capture_to_graphics(stream, nullptr));
    launch.run(stream);
    any_call::set_answer([](const Words&) { return CUDA_SUCCESS; });
    check(end_capture_to_graphics(stream));
  }
  launch.run(stream);
  check(cuCtxSynchronize());
}

/// Launches before and after it obtains a function, by its `symbol` or by the name `function` and a `version`.
SCENARIO(obtains) {
  open_device();
  const Code code;
  const Launch launch(code, "plain");
  launch.run(nullptr);
  void* function = nullptr;
  if (option("symbol").empty()) {
    check(cuGetProcAddress(option("function").c_str(), &function, number_option("version", fake::kFutureVersion),
                           CU_GET_PROC_ADDRESS_DEFAULT, nullptr));
  } else {
    function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), option("symbol").c_str());
  }
  print_fact("found", function != nullptr ? 1 : 0);
  launch.run(nullptr);
  check(cuCtxSynchronize());
}

}  // namespace program
