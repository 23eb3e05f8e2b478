// The calls by which a thread waits for its work, and so ends a request.

#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

/// A signal mostly finds a thread here, and what its handler calls is the program's. So unlike other calls, this one
/// does not count as running our code, unless it goes on to a shim, which may find our hooks again.
template <class... Arguments>
CUresult hand_on(Hook hook, Arguments... arguments) {
  void* of_driver = [hook] {
    const driver::Inside inside;
    return Interception(hook).target();
  }();
  if (Interception(hook).target() != of_driver) return Interception(hook)(arguments...);
  return Interception::call(of_driver, arguments...);
}

void tell_of(Hook hook, CUstream stream, bool is_idle) {
  const Interception next(hook);
  next.with_latency([&](launch::Latency& latency) { latency.note_wait_for(next.named(stream), is_idle); });
}

/// Pools give memory back when the program waits, and the job's other processes may need it.
CUresult after_wait(Hook hook, CUresult status) {
  const Interception next(hook);
  if (runtime::Runtime* runtime = next.existing_runtime(); runtime != nullptr && runtime->memory() != nullptr)
    runtime->memory()->pools().refresh();
  return status;
}

CUresult wait_for_stream(Hook hook, CUstream stream) {
  tell_of(hook, stream, false);
  return after_wait(hook, hand_on(hook, stream));
}

/// The answer comes first, since a mark would make an idle stream busy.
CUresult ask_about_stream(Hook hook, CUstream stream) {
  const CUresult status = hand_on(hook, stream);
  if (status == CUDA_SUCCESS || status == CUDA_ERROR_NOT_READY) tell_of(hook, stream, status == CUDA_SUCCESS);
  return status;
}

template <class... Arguments>
CUresult wait_for_context(Hook hook, CUcontext context, Arguments... arguments) {
  const auto tell = [&](bool has_ended) {
    Interception(hook).with_latency(
        [&](launch::Latency& latency) { latency.note_wait_for_context(context, has_ended); });
  };
  tell(false);
  const CUresult status = hand_on(hook, arguments...);
  tell(true);
  return after_wait(hook, status);
}

}  // namespace

ELASTIC_HOOK(cuStreamSynchronize, (CUstream stream)) { return wait_for_stream(Hook::for_cuStreamSynchronize, stream); }
ELASTIC_HOOK(cuStreamSynchronize_ptsz, (CUstream stream)) {
  return wait_for_stream(Hook::for_cuStreamSynchronize_ptsz, stream);
}
ELASTIC_HOOK(cuStreamQuery, (CUstream stream)) { return ask_about_stream(Hook::for_cuStreamQuery, stream); }
ELASTIC_HOOK(cuStreamQuery_ptsz, (CUstream stream)) { return ask_about_stream(Hook::for_cuStreamQuery_ptsz, stream); }
ELASTIC_HOOK(cuCtxSynchronize, ()) { return wait_for_context(Hook::for_cuCtxSynchronize, nullptr); }
ELASTIC_HOOK(cuCtxSynchronize_v2, (CUcontext context)) {
  return wait_for_context(Hook::for_cuCtxSynchronize_v2, context, context);
}

}  // namespace elastic::interpose
