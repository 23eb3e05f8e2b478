// Stream capture.

#include "tests/support/fake_driver/graph.h"

namespace fake {
namespace {

constinit thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

bool binds_this_thread(const Capture& capture) {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
  return capture.thread == std::this_thread::get_id() ||
         (thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

}  // namespace

void forbid_while_capturing(Stream& stream) {
  if (!stream.capture) return;
  stream.capture->is_valid = false;
  throw Failure{CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED};
}

void forbid_while_any_captures(Context& context) {
  for (Stream* stream : context.capturing) stream->capture->is_valid = false;
  require(context.capturing.empty(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void forbid_unless_relaxed(Context& context) {
  for (Stream* stream : context.capturing) {
    if (binds_this_thread(*stream->capture)) forbid_while_capturing(*stream);
  }
}

FAKE_CALL(cuThreadExchangeStreamCaptureMode, 10010, (CUstreamCaptureMode * mode), (mode)) {
  std::swap(*mode, thread_mode);
}

FAKE_STREAM_CALL(cuStreamBeginCapture_v2, 10010, (CUstream handle, CUstreamCaptureMode mode), (handle, mode)) {
  Stream& stream = stream_of(handle);
  require(&stream != stream.context->legacy_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream.capture, CUDA_ERROR_ILLEGAL_STATE);
  stream.capture = Capture{mode};
  stream.context->capturing.push_back(&stream);
}

FAKE_STREAM_CALL(cuStreamEndCapture, 10000, (CUstream handle, CUgraph* graph), (handle, graph)) {
  Stream& stream = stream_of(handle);
  require(stream.capture.has_value(), CUDA_ERROR_ILLEGAL_STATE);
  Capture capture = *std::exchange(stream.capture, std::nullopt);
  std::erase(stream.context->capturing, &stream);
  require(capture.is_valid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  *graph = graph_of(capture.launches);
}

FAKE_STREAM_CALL(cuStreamIsCapturing, 10000, (CUstream handle, CUstreamCaptureStatus* status), (handle, status)) {
  const std::optional<Capture>& capture = stream_of(handle).capture;
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (capture) *status = capture->is_valid ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_INVALIDATED;
}

}  // namespace fake
