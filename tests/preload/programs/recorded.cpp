// Scenarios for the report's timeline.

#include <array>
#include <csignal>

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

}  // namespace program
#endif

namespace program {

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
