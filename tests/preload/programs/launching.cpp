// Scenarios about single launches, and about streams that compete.

#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <functional>
#include <optional>
#include <thread>

#include "tests/preload/programs/busy_stream.h"
#include "tests/preload/programs/program.h"
#include "tests/support/fake_driver/control.h"

namespace program {
namespace {

using namespace std::chrono_literals;

/// Launches one block of a kernel at once, and later one that signals.
class Handshake {
 public:
  Handshake(const Code& code, const std::string& kernel) : signal_(code, "signals") {
    Launch first(code, kernel);
    first.grid = signal_.grid = {1};
    first.run(create_stream());
  }

  void signal() const { signal_.run(create_stream()); }

 private:
  Launch signal_;
};

CUgraph capture(const Launch& launch, CUstream stream, const std::function<void()>& meanwhile) {
  CUgraph graph = nullptr;
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch.run(stream);
  meanwhile();
  launch.run(stream);
  check(cuStreamEndCapture(stream, &graph));
  return graph;
}

void replay(CUgraph graph, CUstream stream) {
  CUgraphExec executable = nullptr;
  check(cuGraphInstantiate(&executable, graph, 0));
  check(cuGraphLaunch(executable, stream));
}

}  // namespace

SCENARIO(launch) {
  open_device();
  const Code code;
  Launch launch(code, option("kernel", "plain"));
  if (const int most = number_option("allow_shared", 0); most != 0) {
    check(cuFuncSetAttribute(launch.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most));
  }
  if (option("function") == "null") launch.function = nullptr;
  CUstream stream = option("stream") == "default" ? nullptr : create_stream();
  const std::size_t threads_before = count_threads();
  for (int left = number_option("times", 2); left > 0; --left) launch.run(stream);
  check(cuCtxSynchronize());
  print_fact("new_threads", count_threads() - threads_before);
  print_fact("pid", getpid());
}

SCENARIO(variables) {
  open_device();
  const Code code;
  Launch(code, "uses_variables").run(nullptr);
  for (const char* name : {"counter", "weights"}) {
    CUdeviceptr address = 0;
    check(cuModuleGetGlobal(&address, nullptr, code.module(), name));
    print_fact(name, address);
  }
  check(cuCtxSynchronize());
}

SCENARIO(captured) {
  open_device();
  const Code code;
  const Launch launch(code, "plain");
  const Launch new_kernel(code, "other");
  CUstream stream = create_stream();
  CUstream beside = create_stream();
  if (option("first") == "launch") launch.run(stream);
  replay(capture(launch, stream, [&] { new_kernel.run(beside); }), stream);
  launch.run(stream);
  check(cuCtxSynchronize());
}

/// A new kernel comes while one is running that will not end soon, and more launches follow after it has.
SCENARIO(behind) {
  open_device();
  const Code code;
  const Launch launch(code, "plain");
  CUstream stream = create_stream();
  const Handshake handshake(code, option("blocker"));
  launch.run(stream);
  handshake.signal();
  do {
    check(cuCtxSynchronize());
    launch.run(stream);
    std::this_thread::sleep_for(10ms);
  } while (!is_told_to_stop());
  check(cuCtxSynchronize());
}

/// With the option `meanwhile`, it now and then captures a graph or starts afresh in a new context, or it begins with a
/// kernel that waits for a much later one.
SCENARIO(compete) {
  if (const std::string path = option("own_cupti"); !path.empty() && dlopen(path.c_str(), RTLD_NOW) == nullptr)
    _exit(4);
  const std::string meanwhile = option("meanwhile");
  // Each context lasts longer than the last, so that even a slow planner gets to a plan.
  int rounds_to_reset = 500;
  for (bool stop = false; !stop; rounds_to_reset += rounds_to_reset / 2) {
    open_device();
    const Code code;
    BusyStream first(code, option("first", "arithmetic"));
    BusyStream second(code, option("second", "bandwidth"));
    const Launch brief(code, "plain");
    CUstream capturing = create_stream();
    std::optional<Handshake> handshake;
    if (meanwhile == "wait") handshake.emplace(code, "waits");
    if (meanwhile == "abandon" || meanwhile == "leave_open") {
      check(cuStreamBeginCapture(capturing, CU_STREAM_CAPTURE_MODE_RELAXED));
      if (meanwhile == "abandon") check(cuStreamDestroy(capturing));
    }
    if (meanwhile == "urgent") {
      CUstream urgent = nullptr;
      check(cuStreamCreateWithPriority(&urgent, CU_STREAM_NON_BLOCKING, -1));
      brief.run(urgent);
    }
    for (int round = 1; !stop && (meanwhile != "reset" || round < rounds_to_reset); ++round) {
      first.top_up();
      second.top_up();
      check(fakePassTime(200));
      if (meanwhile == "capture" && round % 300 == 0) {
        replay(capture(brief, capturing, [] { std::this_thread::sleep_for(3ms); }), capturing);
      }
      if (handshake && round == 3000) handshake->signal();
      if (meanwhile == "block" && round == 3000) second.block(code);
      stop = is_told_to_stop();
    }
    if (meanwhile == "block") Handshake(code, "plain").signal();
    if (meanwhile == "reset") check(cuDevicePrimaryCtxReset(0));
  }
  if (meanwhile != "reset" && meanwhile != "leave_open") check(cuCtxSynchronize());
}

}  // namespace program
