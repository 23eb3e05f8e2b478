// Calls that only pass the gate.

#include <cstdint>

#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

// Each of them takes at most six integers or pointers, which travel in registers, so one signature forwards them all.
using Word = std::uintptr_t;

CUresult pass_gate(Hook hook, bool may_wait, Word a, Word b, Word c, Word d, Word e, Word f) {
  const Interception next(hook);
  runtime::Runtime* runtime = next.existing_runtime();
  if (runtime == nullptr) return next(a, b, c, d, e, f);
  if (may_wait) runtime->registry().suspects().note_waiting_call();
  const launch::Gate::Passage passage(runtime->gate());
  return next(a, b, c, d, e, f);
}

}  // namespace

// Symbols are pasted and quoted at once: passed to another macro, they would first be renamed by cuda.h.
#define ELASTIC_GATED(function, hook, symbol)                                                               \
  __attribute__((visibility("default"))) CUresult function(Word, Word, Word, Word, Word, Word) asm(symbol); \
  CUresult function(Word a, Word b, Word c, Word d, Word e, Word f) {                                       \
    return pass_gate(Hook::hook, kMayWait, a, b, c, d, e, f);                                               \
  }
#define ELASTIC_ONE(symbol, ...) ELASTIC_GATED(hook_##symbol, for_##symbol, #symbol)
#define ELASTIC_BOTH(symbol, suffix, ...)             \
  ELASTIC_GATED(hook_##symbol, for_##symbol, #symbol) \
  ELASTIC_GATED(hook_##symbol##suffix, for_##symbol##suffix, #symbol #suffix)

namespace queueing {
constexpr bool kMayWait = false;
ELASTIC_QUEUEING_CALLS(ELASTIC_ONE, ELASTIC_BOTH)
}  // namespace queueing

namespace waiting {
constexpr bool kMayWait = true;
ELASTIC_WAITING_CALLS(ELASTIC_ONE, ELASTIC_BOTH)
}  // namespace waiting

}  // namespace elastic::interpose
