// The calls by which a thread waits for its work, and so ends a request.

#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

CUresult wait_for_stream(Hook hook, CUstream stream) {
  const Interception next(hook);
  next.with_latency([&](launch::Latency& latency) { latency.note_wait_for(next.named(stream)); });
  return next(stream);
}

template <class... Arguments>
CUresult wait_for_context(Hook hook, Arguments... arguments) {
  const Interception next(hook);
  next.with_latency([](launch::Latency& latency) { latency.note_wait_for_context(false); });
  const CUresult status = next(arguments...);
  next.with_latency([](launch::Latency& latency) { latency.note_wait_for_context(true); });
  return status;
}

}  // namespace

ELASTIC_HOOK(cuStreamSynchronize, (CUstream stream)) { return wait_for_stream(Hook::for_cuStreamSynchronize, stream); }
ELASTIC_HOOK(cuStreamSynchronize_ptsz, (CUstream stream)) {
  return wait_for_stream(Hook::for_cuStreamSynchronize_ptsz, stream);
}
ELASTIC_HOOK(cuStreamQuery, (CUstream stream)) { return wait_for_stream(Hook::for_cuStreamQuery, stream); }
ELASTIC_HOOK(cuStreamQuery_ptsz, (CUstream stream)) { return wait_for_stream(Hook::for_cuStreamQuery_ptsz, stream); }
ELASTIC_HOOK(cuCtxSynchronize, ()) { return wait_for_context(Hook::for_cuCtxSynchronize); }
ELASTIC_HOOK(cuCtxSynchronize_v2, (CUcontext context)) {
  return wait_for_context(Hook::for_cuCtxSynchronize_v2, context);
}

}  // namespace elastic::interpose
