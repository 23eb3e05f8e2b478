// Scenarios about what the planner makes of many streams, of phases and of priorities.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <thread>
#include <vector>

#include "tests/preload/programs/arguments.h"
#include "tests/preload/programs/busy_stream.h"
#include "tests/preload/programs/host_clock.h"
#include "tests/support/fake_driver/control.h"

namespace program {
namespace {

std::vector<BusyStream> busy_streams(const Code& code, const std::string& kernels) {
  std::vector<BusyStream> streams;
  std::istringstream names(kernels);
  for (std::string name; std::getline(names, name, ',');) streams.emplace_back(code, name);
  return streams;
}

}  // namespace

/// A busy stream for each of `kernels`. Every `phase` rounds the last one changes between its kernel and `then`.
SCENARIO(rivals) {
  open_device();
  const Code code;
  const std::string kernels = option("kernels");
  std::vector<BusyStream> streams = busy_streams(code, kernels);
  const int phase = number_option("phase", 0);
  for (int round = 1; !is_told_to_stop(); ++round) {
    if (phase != 0 && round % phase == 0) {
      streams.back().switch_to(code, round / phase % 2 == 1 ? option("then") : kernels.substr(kernels.rfind(',') + 1));
    }
    for (BusyStream& stream : streams) stream.top_up();
    check(fakePassTime(200));
  }
  check(cuCtxSynchronize());
}

/// Queues all of its launches at once, on a GPU that keeps the host's time. With `waits`, the first ends only after the
/// last has been queued. With `copies`, they follow a blocking copy, on a stream of their own.
SCENARIO(burst) {
  CUcontext context = open_device();
  const Code code;
  const Launch launch(code, option("kernels"));
  const HostClock clock(context);
  CUstream stream = nullptr;
  if (!option("copies").empty()) {
    stream = create_stream();
    CUdeviceptr device = 0;
    int word = 0;
    check(cuMemAlloc(&device, sizeof word));
    check(cuMemcpyDtoH(&word, device, sizeof word));
  }
  if (!option("waits").empty()) {
    Launch waits(code, "waits");
    waits.grid = {1};
    waits.run(nullptr);
  }
  for (int left = number_option("launches", 1); left > 0; --left) launch.run(stream);
  if (!option("waits").empty()) {
    Launch signals(code, "signals");
    signals.grid = {1};
    signals.run(create_stream());
  }
  check(cuCtxSynchronize());
}

/// Launches for a while without getting ahead of the GPU. Once it is told to stop it queues many launches, or with
/// `at_exit` does so straight away, after `main` has returned. No time passes on the GPU while the thread is held.
SCENARIO(afterthought) {
  open_device();
  static const Code code;
  static const Launch launch(code, option("kernels"));
  for (int left = 20; left > 0; --left) {
    launch.run(nullptr);
    check(cuCtxSynchronize());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  const auto queue_many = [] {
    for (int left = 100; left > 0; --left) launch.run(nullptr);
    check(cuCtxSynchronize());
  };
  if (!option("at_exit").empty()) {
    if (std::atexit(queue_many) != 0) std::abort();
    return;
  }
  std::fflush(stdout);
  while (!is_told_to_stop()) {
  }
  queue_many();
}

/// A busy stream for each of `kernels`, whose GPU keeps the host's time, as those of other processes do.
SCENARIO(tenant) {
  const HostClock clock(open_device(number_option("device", 0)));
  const Code code;
  std::vector<BusyStream> streams = busy_streams(code, option("kernels"));
  while (!is_told_to_stop()) {
    for (BusyStream& stream : streams) stream.top_up();
  }
  check(cuCtxSynchronize());
}

/// Two streams compete, and the first then queues a great deal just before a stream of higher priority comes. With
/// the option `copies`, that stream comes first, and only copies.
SCENARIO(outranked) {
  open_device();
  const Code code;
  const Launch first(code, "arithmetic");
  BusyStream second(code, "bandwidth");
  CUstream own = create_stream();
  CUstream urgent = nullptr;
  check(cuStreamCreateWithPriority(&urgent, CU_STREAM_NON_BLOCKING, -1));
  if (!option("copies").empty()) {
    CUdeviceptr word = 0;
    check(cuMemAlloc(&word, sizeof word));
    check(cuMemcpyHtoDAsync(word, &word, sizeof word, urgent));
  }
  for (BusyStream busy(code, "arithmetic", own); !is_told_to_stop();) {
    busy.top_up();
    second.top_up();
    check(fakePassTime(200));
  }
  check(cuCtxSynchronize());
  for (int i = 0; i < 400; ++i) first.run(own);
  Launch(code, "request").run(urgent);
  CUevent end = nullptr;
  check(cuEventCreate(&end, CU_EVENT_DISABLE_TIMING));
  check(cuEventRecord(end, own));
  while (cuEventQuery(end) != CUDA_SUCCESS) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    check(fakePassTime(200));
  }
  check(cuCtxSynchronize());
}

/// Two streams compete. Then the second stops, and the first goes on in slow motion, or with `burst` queues that many
/// launches at once. The kernel `before` runs ahead of it all on another device, so that its end goes unseen.
SCENARIO(parting) {
  if (const std::string before = option("before"); !before.empty()) {
    open_device(1);
    Launch(Code(), before).run(create_stream());
    check(cuCtxSynchronize());
  }
  open_device();
  const Code code;
  CUstream own = create_stream();
  BusyStream first(code, option("first"), own);
  BusyStream second(code, "bandwidth");
  while (!is_told_to_stop()) {
    first.top_up();
    second.top_up();
    check(fakePassTime(200));
  }
  const Launch again(code, option("first"));
  for (int left = number_option("burst", 0); left > 0; --left) again.run(own);
  for (int round = 0; option("burst").empty() && round < 200; ++round) {
    first.top_up();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    check(fakePassTime(100));
  }
  check(cuCtxSynchronize());
}

/// One stream queues a few launches, another launches a second kernel, and the first goes on.
SCENARIO(interrupted) {
  open_device();
  const Code code;
  const Launch first(code, "arithmetic");
  CUstream stream = create_stream();
  for (int i = 0; i < 5; ++i) first.run(stream);
  Launch second(code, "plain");
  second.grid = {1};
  second.run(create_stream());
  first.run(stream);
  check(cuCtxSynchronize());
}

/// A library launches one kernel after another that it has loaded privately. The driver gives them one handle.
SCENARIO(private_kernels) {
  open_device();
  const Code loaded_as_usual;
  const auto launch = in_library<CUresult(CUfunction, void**)>("launch_kernel");
  unsigned tag = 0;
  for (const char* name : {"arithmetic", "bandwidth"}) {
    CUfunction function = nullptr;
    check(fakeLoadPrivately(&function, option("image").c_str(), name));
    Arguments arguments{++tag};
    check(launch(function, arguments.pointers().data()));
    check(cuCtxSynchronize());
  }
}

/// Two streams compete after a kernel that may wait. With `ends`, it has; otherwise it does once they have finished.
SCENARIO(rivals_after_a_wait) {
  open_device();
  const Code code;
  Launch waits(code, "waits");
  Launch signals(code, "signals");
  waits.grid = signals.grid = {1};
  waits.run(create_stream());
  const bool ends = !option("ends").empty();
  if (ends) signals.run(create_stream());
  std::vector<BusyStream> streams = busy_streams(code, "arithmetic,bandwidth");
  while (!is_told_to_stop()) {
    for (BusyStream& stream : streams) stream.top_up();
    check(fakePassTime(200));
  }
  if (!ends) signals.run(create_stream());
  check(cuCtxSynchronize());
}

/// A kernel waits on one device, a stream of another waits for it, and a second stream there sends the signal.
SCENARIO(signal_from_another_device) {
  CUcontext first = open_device(0);
  const Code code;
  const Launch plain(code, "plain");
  Launch signal(code, "signals");
  CUstream blocked = create_stream();
  CUstream free = create_stream();
  plain.run(blocked);

  open_device(1);
  Launch waits(Code(), "waits");
  waits.grid = signal.grid = {1};
  CUevent ended = nullptr;
  check(cuEventCreate(&ended, CU_EVENT_DISABLE_TIMING));
  waits.run(nullptr);
  check(cuEventRecord(ended, nullptr));

  check(cuCtxSetCurrent(first));
  check(cuStreamWaitEvent(blocked, ended, 0));
  plain.run(blocked);
  signal.run(free);
  check(cuStreamSynchronize(free));
}

SCENARIO(released_while_busy) {
  open_device();
  Launch(Code(), "lasts").run(create_stream());
  check(cuDevicePrimaryCtxRelease(0));
  unsigned flags = 0;
  int active = 0;
  check(cuDevicePrimaryCtxGetState(0, &flags, &active));
  print_fact("active", active);
}

/// Requests come one at a time on a stream of high priority, beside busy streams.
SCENARIO(service) {
  open_device();
  const Code code;
  std::vector<BusyStream> streams = busy_streams(code, option("kernels"));
  Launch request(code, "request");
  request.grid = {16};
  CUstream urgent = nullptr;
  check(cuStreamCreateWithPriority(&urgent, CU_STREAM_NON_BLOCKING, -1));
  for (int round = 1; !is_told_to_stop(); ++round) {
    for (BusyStream& stream : streams) stream.top_up();
    if (round % 4 == 0) request.run(urgent);
    check(fakePassTime(200));
  }
  check(cuCtxSynchronize());
}

}  // namespace program
