#include "tests/support/fake_driver/objects.h"
#include "tests/support/fake_driver/record.h"

namespace fake {
namespace {

using namespace std::chrono_literals;

// Polling one stream barely moves the clock, so that no thread's real speed shows in another's virtual one. Polling the
// whole context is a wait for it to drain.
constexpr Time kPoll = 10ns;
constexpr Time kPollOfContext = 100ms;

void record(CUevent handle, Context& context, bool follows_context, const std::function<MarkerPointer()>& mark) {
  Event& event = all<Event>().at(handle);
  require(event.context == &context, CUDA_ERROR_INVALID_HANDLE);
  event.marker = mark();
  event.follows_context = follows_context;
}

Time time_of(CUevent handle) {
  const Event& event = all<Event>().at(handle);
  require(event.has_timing && event.marker, CUDA_ERROR_INVALID_HANDLE);
  require(event.marker->reached.has_value(), CUDA_ERROR_NOT_READY);
  return *event.marker->reached;
}

}  // namespace

FAKE_CALL(cuEventCreate, 2000, (CUevent * handle, unsigned flags), (handle, flags)) {
  Context& context = current_context();
  Event& event = all<Event>().add();
  event.context = &context;
  event.has_timing = (flags & CU_EVENT_DISABLE_TIMING) == 0;
  *handle = event.handle;
}

FAKE_CALL(cuEventDestroy_v2, 4000, (CUevent handle), (handle)) { all<Event>().remove(handle); }

FAKE_STREAM_CALL(cuEventRecord, 2000, (CUevent event, CUstream handle), (event, handle)) {
  Stream& stream = stream_of(handle);
  if (Record::is_wanted() && all<Event>().at(event).has_timing) Record("timed_event").add("stream", stream.id).write();
  record(event, *stream.context, false, [&] { return submit(stream, {}); });
}

FAKE_CALL(cuCtxRecordEvent, 12050, (CUcontext handle, CUevent event), (handle, event)) {
  Context& context = all<Context>().at(handle);
  forbid_while_any_captures(context);
  record(event, context, true, [&] { return mark_context(context); });
}

FAKE_STREAM_CALL(cuStreamWaitEvent, 3020, (CUstream stream, CUevent event, unsigned flags), (stream, event, flags)) {
  require(flags == 0);
  if (const MarkerPointer marker = all<Event>().at(event).marker) submit(stream_of(stream), {{marker}});
}

FAKE_CALL(cuEventQuery, 2000, (CUevent handle), (handle)) {
  const Event& event = all<Event>().at(handle);
  forbid_unless_relaxed(*event.context);
  if (!event.marker || event.marker->reached) return;
  event.context->engine.pass(event.follows_context ? kPollOfContext : kPoll);
  throw Failure{CUDA_ERROR_NOT_READY};
}

FAKE_CALL(cuEventSynchronize, 2000, (CUevent handle), (handle)) {
  const Event& event = all<Event>().at(handle);
  forbid_unless_relaxed(*event.context);
  if (const MarkerPointer marker = event.marker) event.context->engine.run_until(*marker);
}

FAKE_CALL(cuEventElapsedTime, 2000, (float* milliseconds, CUevent start, CUevent end), (milliseconds, start, end)) {
  *milliseconds = static_cast<float>((time_of(end) - time_of(start)) / 1ms);
}

}  // namespace fake
