// Scenarios for the report's timeline.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "tests/preload/programs/busy_stream.h"
#include "tests/support/fake_driver/control.h"

#if __has_include(<nvtx3/nvToolsExtCuda.h>)
#include <nvtx3/nvToolsExtCuda.h>

namespace program {

/// Two busy streams: "first", which launches inside the range "solve", and one with markup for a name.
SCENARIO(named_rivals) {
  nvtxRangePushA("main");
  open_device();
  const Code code;
  const std::array streams = {create_stream(), create_stream()};
  nvtxNameCuStreamA(streams[0], "first");
  nvtxNameCuStreamW(streams[1], L"<b>\"second\"</b>");
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t solve{
      .version = NVTX_VERSION, .size = sizeof solve, .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
  solve.message.registered = nvtxDomainRegisterStringA(domain, "solve");
  BusyStream first(code, "arithmetic", streams[0]);
  BusyStream second(code, "bandwidth", streams[1]);
  const nvtxRangeId_t loop = nvtxRangeStartA("loop");
  while (!is_told_to_stop()) {
    nvtxDomainRangePushEx(domain, &solve);
    first.top_up();
    nvtxDomainRangePop(domain);
    second.top_up();
    check(fakePassTime(200));
  }
  check(cuCtxSynchronize());
  nvtxRangeEnd(loop);
  nvtxRangePop();
}

/// Forks before it has used the GPU, while another thread marks ranges. Each child marks one too.
SCENARIO(forks_among_ranges) {
  const auto mark = [] { nvtxRangeEnd(nvtxRangeStartA("range")); };
  mark();
  std::atomic<bool> is_done{false};
  std::thread marker([&] {
    while (!is_done) mark();
  });
  int status = 0;
  for (int child = 0; child < 50 && status == 0; ++child) {
    if (fork() == 0) {
      alarm(60);
      mark();
      _exit(0);
    }
    wait(&status);
  }
  is_done = true;
  marker.join();
  print_fact("child_status", status);
}

namespace {

void interrupt_soon() {
  if (void* interrupt = dlsym(RTLD_DEFAULT, "interrupt_next_allocation")) {
    reinterpret_cast<void (*)()>(interrupt)();
  } else {
    ualarm(50'000, 0);
  }
}

[[noreturn]] void mark_until_interrupted() {
  const std::string name = option("range");
  interrupt_soon();
  while (true) {
    nvtxRangePushA(name.c_str());
    nvtxRangePop();
  }
}

}  // namespace

/// Marks ranges until a signal's handler calls exit(): now and then inside the library, or with `interrupts_malloc`
/// preloaded, in its next allocation. With `when=leaving`, it does so in an exit handler, after our threads have
/// stopped. With `when=reporting`, that handler leaves the next allocation to the last report.
SCENARIO(exits_in_a_handler) {
  open_device();
  check(Launch(Code(), "plain").run_quietly(nullptr, 0));
  std::signal(SIGALRM, [](int) { std::exit(0); });  // NOLINT(bugprone-signal-handler): programs do.
  // The first range sets up NVTX and the thread's stack of ranges.
  nvtxRangePushA("first");
  nvtxRangePop();
  const std::string when = option("when", "running");
  if (when == "running") mark_until_interrupted();
  if (when == "allocating") {
    interrupt_soon();
    std::puts(option("range").c_str());
  }
  std::atexit(when == "reporting" ? interrupt_soon : mark_until_interrupted);
}

}  // namespace program
#endif

namespace program {

/// Two streams compete until a signal's handler calls exit(), now and then inside the library.
SCENARIO(competes_until_a_handler_exits) {
  open_device();
  const Code code;
  const Launch launch(code, "arithmetic");
  const std::array streams = {create_stream(), create_stream()};
  std::signal(SIGALRM, [](int) { std::exit(0); });  // NOLINT(bugprone-signal-handler): programs do.
  ualarm(50'000, 0);
  while (true) {
    for (CUstream stream : streams) check(launch.run_quietly(stream, 0));
  }
}

/// Each of `rounds` has a long launch and 50 short ones. The program then ends as `end` says.
SCENARIO(long_and_short) {
  open_device();
  const Code code;
  const Launch slow(code, "batch");
  const Launch quick(code, "plain");
  CUstream stream = create_stream();
  for (int round = 0; round < number_option("rounds", 100); ++round) {
    check(slow.run_quietly(stream, 0));
    for (int i = 0; i < 50; ++i) check(quick.run_quietly(stream, 0));
    check(cuStreamSynchronize(stream));
    static_cast<void>(is_told_to_stop());
  }
  if (option("end") == "reset") check(cuDevicePrimaryCtxReset(0));
  if (option("end") != "killed") return;
  while (!is_told_to_stop()) {
  }
  std::raise(SIGKILL);
}

}  // namespace program
