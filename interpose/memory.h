#pragma once

#include "interpose/hook.h"

namespace elastic::interpose {

/// Null unless the call is the program's own, and its memory is counted.
limits::MemoryKeeper* memory_keeper(const Interception& next);

/// Runs `note(keeper)` if there is one. No exception comes out.
template <class Note>
void with_memory(const Interception& next, const Note& note) {
  if (limits::MemoryKeeper* keeper = memory_keeper(next)) next.with_runtime([&](runtime::Runtime&) { note(*keeper); });
}

/// Makes the call, and does that if it succeeds.
template <class Note, class... Arguments>
CUresult follow_memory(Hook hook, const Note& note, Arguments... arguments) {
  const Interception next(hook);
  const CUresult status = next(arguments...);
  if (status == CUDA_SUCCESS) with_memory(next, note);
  return status;
}

/// Runs `work`. If our own memory runs out, so has the program's.
template <class Work>
CUresult or_out_of_memory(const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

/// Runs `call`, which launches or uploads the graph, unless the graph's allocations would pass the limit.
template <class Call>
CUresult with_graph_memory(const Interception& next, CUgraphExec executable, CUstream stream, bool launches,
                           const Call& call) {
  runtime::Runtime* runtime = next.existing_runtime();
  if (runtime == nullptr || runtime->memory() == nullptr) return call();
  limits::MemoryKeeper& keeper = *runtime->memory();
  return or_out_of_memory([&] {
    const registry::Stream* known = runtime->registry().look_up(next.named(stream), nullptr).stream;
    if (known == nullptr) return call();
    limits::GraphMemory::Use use{executable, known->id};
    CUresult status =
        keeper.with_room([&] { return keeper.graphs().admit(use) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY; });
    if (status == CUDA_SUCCESS) status = call();
    using enum limits::GraphMemory::Outcome;
    keeper.graphs().end(use, status != CUDA_SUCCESS ? failed : launches ? launched : uploaded);
    return status;
  });
}

}  // namespace elastic::interpose
