// Scenarios about what the planner makes of many streams, of phases and of priorities.

#include <sstream>
#include <vector>

#include "tests/preload/programs/busy_stream.h"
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
