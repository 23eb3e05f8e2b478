// Asynchronous copies between host and device, which may go in pieces.

#include <algorithm>

#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

// Each of the calls takes two addresses, a size and a stream, and host addresses travel as the device's do.
CUresult copy(Hook hook, CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  const Interception next(hook);
  runtime::Runtime* runtime = next.existing_runtime();
  if (runtime == nullptr) return next(to, from, bytes, stream);
  // A download to pageable memory returns only after the stream's earlier work.
  if (hook != Hook::for_cuMemcpyHtoDAsync_v2 && hook != Hook::for_cuMemcpyHtoDAsync_v2_ptsz)
    next.with_latency([&](launch::Latency& latency) { latency.note_wait_for(next.named(stream)); });
  const launch::Gate::Passage passage(runtime->gate());
  launch::StreamLocks::Hold hold(runtime->gate().stream_locks(), next.named(stream));
  launch::Pieces pieces{bytes};
  next.with_runtime([&](runtime::Runtime&) {
    pieces = runtime->copies().pieces_of({to, from, bytes, next.named(stream)});
  });
  if (pieces.bytes < bytes && !hold.close(true)) pieces = {bytes};
  CUresult status = next(to, from, pieces.bytes, stream);
  for (std::size_t done = pieces.bytes; done < bytes && status == CUDA_SUCCESS; done += pieces.bytes) {
    pieces.make_way(next.named(stream));
    status = next(to + done, from + done, std::min(pieces.bytes, bytes - done), stream);
  }
  return status;
}

}  // namespace

// Symbols are pasted and quoted at once: passed to another macro, they would first be renamed by cuda.h.
#define ELASTIC_COPY(function, hook, symbol)                                                \
  __attribute__((visibility("default")))                                                    \
  CUresult function(CUdeviceptr, CUdeviceptr, std::size_t, CUstream) asm(symbol);           \
  CUresult function(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) { \
    return copy(Hook::hook, to, from, bytes, stream);                                       \
  }
#define ELASTIC_BOTH(symbol, suffix, ...)            \
  ELASTIC_COPY(hook_##symbol, for_##symbol, #symbol) \
  ELASTIC_COPY(hook_##symbol##suffix, for_##symbol##suffix, #symbol #suffix)

ELASTIC_COPY_CALLS(, ELASTIC_BOTH)

}  // namespace elastic::interpose
