// The calls that change a stream's attributes, begin and end its capture, or destroy it.

#include "driver/api.h"
#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

using runtime::Runtime;

template <class... Rest>
CUresult change_attributes(Hook hook, CUstream stream, Rest... rest) {
  const Interception next(hook);
  const CUresult status = next(stream, rest...);
  if (status == CUDA_SUCCESS && next.existing_runtime() != nullptr) {
    next.with_runtime([&](Runtime& runtime) { runtime.registry().note_changed_attributes(next.named(stream)); });
  }
  return status;
}

template <registry::Capture kind = registry::Capture::to_graph, class... Rest>
CUresult begin_capture(Hook hook, CUstream stream, Rest... rest) {
  const Interception next(hook);
  Runtime* runtime = nullptr;
  // Under lazy loading a capture may begin before the first module is loaded, so this may have to make the runtime.
  next.with_runtime([&runtime](Runtime& own) { runtime = &own; });
  if (runtime != nullptr) runtime->registry().begin_capture(kind, next.named(stream));
  const CUresult status = next.in_stream(next.named(stream), [&] { return next(stream, rest...); });
  if (runtime != nullptr && status != CUDA_SUCCESS) runtime->registry().end_capture(next.named(stream));
  // The work runs whenever the program submits its command buffer.
  if (runtime != nullptr && kind == registry::Capture::to_graphics && status == CUDA_SUCCESS) {
    runtime->registry().waiting_work().is_endless = true;
    runtime->registry().waiting_work().note_waiting_call();
  }
  return status;
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver::api().cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/// Some failures end the capture and some do not.
CUresult end_capture(Hook hook, CUstream stream, CUgraph* graph) {
  const Interception next(hook);
  Runtime* runtime = next.existing_runtime();
  const bool was_capturing = runtime != nullptr && is_capturing(next.named(stream));
  const CUresult status = next(stream, graph);
  if (was_capturing && !is_capturing(next.named(stream))) runtime->registry().end_capture(next.named(stream));
  return status;
}

CUresult end_capture_to_graphics(Hook hook, CUstream stream) {
  const Interception next(hook);
  const CUresult status = next(stream);
  Runtime* runtime = next.existing_runtime();
  if (runtime != nullptr && status == CUDA_SUCCESS) runtime->registry().end_capture(next.named(stream));
  return status;
}

/// A destructor does this to a stream that is capturing, when an exception passes.
CUresult destroy(Hook hook, CUstream stream) {
  const Interception next(hook);
  Runtime* runtime = next.existing_runtime();
  const bool abandons = runtime != nullptr && runtime->registry().has_capture_from(stream);
  if (runtime != nullptr) runtime->registry().note_destroyed_stream();
  const CUresult status = next(stream);
  if (abandons && status == CUDA_SUCCESS) runtime->registry().end_capture(stream);
  return status;
}

}  // namespace

ELASTIC_HOOK(cuStreamDestroy, (CUstream stream)) { return destroy(Hook::for_cuStreamDestroy, stream); }
ELASTIC_HOOK(cuStreamDestroy_v2, (CUstream stream)) { return destroy(Hook::for_cuStreamDestroy_v2, stream); }

// Symbols are pasted and quoted at once: passed to another macro, they would first be renamed by cuda.h.
#define ELASTIC_STREAM_HOOKS(symbol, function, parameters, ...)                                         \
  __attribute__((visibility("default"))) CUresult hook_##symbol parameters asm(#symbol);                \
  __attribute__((visibility("default"))) CUresult hook_##symbol##_ptsz parameters asm(#symbol "_ptsz"); \
  CUresult hook_##symbol parameters { return function(Hook::for_##symbol, __VA_ARGS__); }               \
  CUresult hook_##symbol##_ptsz parameters { return function(Hook::for_##symbol##_ptsz, __VA_ARGS__); }

ELASTIC_STREAM_HOOKS(cuStreamSetAttribute, change_attributes,
                     (CUstream stream, CUstreamAttrID id, const CUstreamAttrValue* value), stream, id, value)
ELASTIC_STREAM_HOOKS(cuStreamCopyAttributes, change_attributes, (CUstream to, CUstream from), to, from)

ELASTIC_STREAM_HOOKS(cuStreamBeginCapture, begin_capture, (CUstream stream), stream)
ELASTIC_STREAM_HOOKS(cuStreamBeginCapture_v2, begin_capture, (CUstream stream, CUstreamCaptureMode mode), stream, mode)
ELASTIC_STREAM_HOOKS(cuStreamBeginCaptureToGraph, begin_capture,
                     (CUstream stream, CUgraph graph, const CUgraphNode* nodes, const CUgraphEdgeData* edges,
                      std::size_t count, CUstreamCaptureMode mode),
                     stream, graph, nodes, edges, count, mode)
ELASTIC_STREAM_HOOKS(cuStreamBeginRecaptureToGraph, begin_capture,
                     (CUstream stream, CUstreamCaptureMode mode, CUgraph graph, void* callback, void* data), stream,
                     mode, graph, callback, data)
ELASTIC_STREAM_HOOKS(cuStreamEndCapture, end_capture, (CUstream stream, CUgraph* graph), stream, graph)

ELASTIC_STREAM_HOOKS(cuStreamBeginCaptureToCig, begin_capture<registry::Capture::to_graphics>,
                     (CUstream stream, void* parameters), stream, parameters)
ELASTIC_STREAM_HOOKS(cuStreamEndCaptureToCig, end_capture_to_graphics, (CUstream stream), stream)

}  // namespace elastic::interpose
