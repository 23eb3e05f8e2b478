#include "api/answer.h"
#include "driver/api.h"

using namespace elastic;

namespace {

using registry::Stream;
using runtime::Runtime;

static_assert(static_cast<int>(LatencyClass::throughput) == ELASTIC_CLASS_THROUGHPUT &&
              static_cast<int>(LatencyClass::latency) == ELASTIC_CLASS_LATENCY);

/// Runs `work(runtime, stream)`.
template <class Work>
elastic_status with_stream(CUstream handle, const Work& work) {
  return api::serve([&](Runtime& runtime) {
    const registry::Parties parties = runtime.registry().look_up(api::named(handle), nullptr);
    if (parties.capturing) return api::fail(ELASTIC_CAPTURING, "the stream is capturing");
    return parties.stream == nullptr ? api::fail_for_stream(api::named(handle)) : work(runtime, *parties.stream);
  });
}

elastic_status check_reach(const Runtime& runtime, const Stream& stream, bool needs_planner) {
  if (!runtime.options().loading.is_interposed) {
    return api::fail(ELASTIC_NOT_INTERPOSED,
                     "a stream's settings need the library preloaded, or linked to the program "
                     "itself and before the driver");
  }
  if (stream.is_green) return api::fail(ELASTIC_INVALID_ARGUMENT, "the stream belongs to a green context");
  if (!needs_planner || runtime.options().policy != Policy::off) return ELASTIC_OK;
  return api::fail(ELASTIC_UNAVAILABLE, "the policy is off, so there is no scheduler");
}

/// A class is a priority, which the planner backs with standing room.
elastic_status set_class(Runtime& runtime, Stream& stream, CUstream handle, LatencyClass wanted) {
  const std::lock_guard lock(stream.order);
  if (wanted == stream.goals.latency_class) return ELASTIC_OK;
  if (stream.goals.latency_class == LatencyClass::unset) stream.goals.own_priority = stream.priority;
  const driver::ContextScope scope(stream.context->handle);
  int lowest = 0;
  int highest = 0;
  CUresult status = driver::api().cuCtxGetStreamPriorityRange(&lowest, &highest);
  CUstreamAttrValue value{};
  value.priority = stream.goals.own_priority;
  if (wanted != LatencyClass::unset) value.priority = wanted == LatencyClass::latency ? highest : lowest;
  if (status == CUDA_SUCCESS && value.priority != stream.priority)
    status = driver::api().cuStreamSetAttribute(handle, CU_STREAM_ATTRIBUTE_PRIORITY, &value);
  if (status != CUDA_SUCCESS) return api::answer(status, "changing the stream's priority");
  runtime.registry().set_priority(stream, value.priority);
  stream.goals.latency_class = wanted;
  return ELASTIC_OK;
}

}  // namespace

elastic_status elastic_stream_set_share(CUstream handle, double share) {
  return with_stream(handle, [&](Runtime& runtime, Stream& stream) {
    if (!(share >= 0 && share <= 1))
      return api::fail(ELASTIC_INVALID_ARGUMENT, concat("a share must be from 0 to 1, not ", share));
    const elastic_status status = share == 0 ? ELASTIC_OK : check_reach(runtime, stream, false);
    if (status == ELASTIC_OK) runtime.dispatcher().shares().set(stream, share);
    return status;
  });
}

elastic_status elastic_stream_set_weight(CUstream handle, double weight) {
  return with_stream(handle, [&](Runtime& runtime, Stream& stream) {
    if (weight != 0 && !(weight >= kLeastWeight && weight <= kMostWeight))
      return api::fail(ELASTIC_INVALID_ARGUMENT, concat("a weight must be 0, or from 0.01 to 100, not ", weight));
    const elastic_status status = weight == 0 ? ELASTIC_OK : check_reach(runtime, stream, true);
    if (status == ELASTIC_OK) stream.goals.weight = weight;
    return status;
  });
}

elastic_status elastic_stream_set_class(CUstream handle, elastic_class latency_class) {
  const int number = latency_class;
  return with_stream(handle, [&](Runtime& runtime, Stream& stream) {
    if (number < ELASTIC_CLASS_DEFAULT || number > ELASTIC_CLASS_LATENCY)
      return api::fail(ELASTIC_INVALID_ARGUMENT, concat("there is no class ", number));
    const elastic_status status = number == ELASTIC_CLASS_DEFAULT ? ELASTIC_OK : check_reach(runtime, stream, true);
    return status != ELASTIC_OK ? status
                                : set_class(runtime, stream, api::named(handle), static_cast<LatencyClass>(number));
  });
}

elastic_status elastic_stream_set_latency(CUstream handle, double milliseconds) {
  return with_stream(handle, [&](Runtime& runtime, Stream& stream) {
    if (milliseconds != 0 && !(milliseconds >= kLeastLatencyMs && milliseconds <= kMostLatencyMs)) {
      return api::fail(ELASTIC_INVALID_ARGUMENT,
                       concat("a latency must be 0, or from 0.01 to 60000 milliseconds, not ", milliseconds));
    }
    const elastic_status status = milliseconds == 0 ? ELASTIC_OK : check_reach(runtime, stream, true);
    if (status == ELASTIC_OK) stream.goals.latency_ms = milliseconds;
    return status;
  });
}

elastic_status elastic_stream_describe(CUstream handle, elastic_stream_info* info) {
  return with_stream(handle, [&](Runtime&, const Stream& stream) {
    if (const elastic_status status = api::check_size(info, "the info"); status != ELASTIC_OK) return status;
    info->share = stream.goals.share;
    info->weight = stream.goals.weight;
    info->latency_class = static_cast<elastic_class>(stream.goals.latency_class.load());
    info->misses = stream.goals.misses;
    info->reason = api::lasting(message_of(stream.goals.last_miss));
    return ELASTIC_OK;
  });
}
