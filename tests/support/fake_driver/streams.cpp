// Streams, the two kinds of default stream included.

#include "tests/support/fake_driver/objects.h"

namespace fake {
namespace {

/// Unlike a thread's id, it is never reused.
std::uint64_t number_of_this_thread() {
  static std::uint64_t threads = 0;
  static thread_local const std::uint64_t number = ++threads;
  return number;
}

/// What the legacy stream and the blocking streams make each other wait for.
std::vector<MarkerPointer> implicit_waits_of(const Stream& stream) {
  const Stream* legacy = stream.context->legacy_stream;
  if (&stream != legacy) {
    if (legacy == nullptr || !stream.queue->waits_for_legacy || legacy->queue->work.empty()) return {};
    return {legacy->queue->work.back().marker};
  }
  for (Stream* capturing : stream.context->capturing) {
    if (!capturing->queue->waits_for_legacy) continue;
    capturing->capture->is_valid = false;
    throw Failure{CUDA_ERROR_STREAM_CAPTURE_IMPLICIT};
  }
  return stream.context->engine.tails([](const Queue& queue) { return queue.waits_for_legacy; });
}

}  // namespace

bool Settings::set(CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_PRIORITY: priority = value.priority; return true;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN: domain = value.memSyncDomain; return true;
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW: window_bytes = value.accessPolicyWindow.num_bytes; return true;
    default: return false;
  }
}

Stream& create_stream(Context& context, const char* role, bool waits_for_legacy) {
  static std::uint64_t last_id = 0;
  Stream& stream = all<Stream>().add();
  stream.id = ++last_id;
  stream.context = &context;
  stream.role = role;
  stream.queue->waits_for_legacy = waits_for_legacy;
  return stream;
}

Stream& stream_of(CUstream handle) {
  if (handle == nullptr) handle = is_per_thread_call() ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) return all<Stream>().at(handle);
  Context& context = current_context();
  const bool is_legacy = handle == CU_STREAM_LEGACY;
  Stream*& stream = is_legacy ? context.legacy_stream : context.stream_of_thread[number_of_this_thread()];
  if (stream == nullptr) stream = &create_stream(context, is_legacy ? "legacy" : "per_thread", !is_legacy);
  return *stream;
}

MarkerPointer submit(Stream& stream, Work work) {
  // Only launches are modelled as nodes of a graph.
  forbid_while_capturing(stream);
  for (MarkerPointer& marker : implicit_waits_of(stream)) work.after.push_back(std::move(marker));
  return stream.context->engine.submit(stream.queue, std::move(work));
}

MarkerPointer mark_context(Context& context) {
  return context.engine.submit(std::make_shared<Queue>(), {context.engine.tails([](const Queue&) { return true; })});
}

FAKE_CALL(cuStreamCreateWithPriority, 5050, (CUstream * handle, unsigned flags, int priority),
          (handle, flags, priority)) {
  Stream& stream = create_stream(current_context(), "created", (flags & CU_STREAM_NON_BLOCKING) == 0);
  stream.settings.priority = priority;
  *handle = stream.handle;
}

FAKE_CALL(cuStreamCreate, 2000, (CUstream * handle, unsigned flags), (handle, flags)) {
  body_cuStreamCreateWithPriority(handle, flags, 0);
}

FAKE_CALL(cuStreamDestroy_v2, 4000, (CUstream handle), (handle)) {
  Stream& stream = all<Stream>().at(handle);
  std::erase(stream.context->capturing, &stream);
  all<Stream>().remove(handle);
}

FAKE_STREAM_CALL(cuStreamGetId, 12000, (CUstream handle, unsigned long long* id), (handle, id)) {
  forbid_while_capturing(stream_of(handle));
  *id = stream_of(handle).id;
}

FAKE_STREAM_CALL(cuStreamGetCtx, 9020, (CUstream handle, CUcontext* context), (handle, context)) {
  *context = stream_of(handle).context->handle;
}

FAKE_CALL(cuStreamGetGreenCtx, 12040, (CUstream handle, CUgreenCtx* green), (handle, green)) {
  *green = stream_of(handle).green;
}

FAKE_STREAM_CALL(cuStreamGetFlags, 5050, (CUstream handle, unsigned* flags), (handle, flags)) {
  *flags = stream_of(handle).queue->waits_for_legacy ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
}

FAKE_STREAM_CALL(cuStreamSetAttribute, 11000, (CUstream handle, CUstreamAttrID id, const CUstreamAttrValue* value),
                 (handle, id, value)) {
  require(stream_of(handle).settings.set(id, *value));
}

FAKE_STREAM_CALL(cuStreamGetAttribute, 11000, (CUstream handle, CUstreamAttrID id, CUstreamAttrValue* value),
                 (handle, id, value)) {
  const Settings& settings = stream_of(handle).settings;
  *value = {};
  if (id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN) value->memSyncDomain = settings.domain;
  if (id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP) value->memSyncDomainMap = {0, 1};
  if (id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) value->accessPolicyWindow.num_bytes = settings.window_bytes;
}

FAKE_STREAM_CALL(cuStreamGetPriority, 5050, (CUstream handle, int* priority), (handle, priority)) {
  *priority = stream_of(handle).settings.priority;
}

FAKE_STREAM_CALL(cuStreamQuery, 2000, (CUstream handle), (handle)) {
  Stream& stream = stream_of(handle);
  forbid_unless_relaxed(*stream.context);
  require(stream.queue->work.empty(), CUDA_ERROR_NOT_READY);
}

FAKE_STREAM_CALL(cuStreamSynchronize, 2000, (CUstream handle), (handle)) {
  Stream& stream = stream_of(handle);
  forbid_unless_relaxed(*stream.context);
  stream.context->engine.run_until(*submit(stream, {}));
  release_from_pools();
}

}  // namespace fake
