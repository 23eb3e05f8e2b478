// A server whose requests have many kernels.

#include "tests/preload/programs/busy_stream.h"
#include "tests/preload/programs/host_clock.h"

namespace program {

/// With `batch`, a busy stream runs beside it: fed by another `thread`, by the `same` one, or `joined` by an event
/// that each request waits for. `waits` names what a request's end is awaited by.
SCENARIO(server) {
  CUcontext context = open_device();
  const HostClock clock(context);
  const Code code;
  const std::string kind = option("batch");
  const std::string waits = option("waits", "query");
  Launch request(code, "request");
  request.grid = {16};
  CUstream urgent = nullptr;
  check(cuStreamCreateWithPriority(&urgent, CU_STREAM_NON_BLOCKING, -2));
  CUstream other = nullptr;
  check(cuStreamCreateWithPriority(&other, CU_STREAM_NON_BLOCKING, -1));
  // A stream that launches nothing is no batch, however low its priority.
  check(cuStreamSynchronize(nullptr));
  BusyStream batch(code, option("batch_kernel", "arithmetic"), other);
  CUevent event = nullptr;
  check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  const auto pause = [] { std::this_thread::sleep_for(std::chrono::microseconds(100)); };
  std::jthread feeder([&](const std::stop_token& stop) {
    check(cuCtxSetCurrent(context));
    for (; !stop.stop_requested() && (kind == "thread" || kind == "joined"); pause()) batch.top_up();
  });
  if (!option("has_waited").empty()) {
    for (const char* name : {"signals", "waits"}) {
      Launch launch(code, name);
      launch.grid = {1};
      launch.run(urgent);
    }
  }
  for (int served = 0; !is_told_to_stop(); ++served) {
    while (served == number_option("requests", -1) && !is_told_to_stop()) pause();
    if (kind == "joined") {
      check(cuEventRecord(event, other));
      check(cuStreamWaitEvent(urgent, event, 0));
    }
    for (int left = number_option("kernels", 40); left > 0; --left) request.run(urgent);
    if (waits == "event") check(cuEventRecord(event, urgent));
    if (waits == "context") check(cuCtxSynchronize());
    for (; (waits == "event" ? cuEventQuery(event) : cuStreamQuery(urgent)) != CUDA_SUCCESS; pause()) {
      if (kind == "same") batch.top_up();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
  feeder = {};
  check(cuCtxSynchronize());
}

}  // namespace program
