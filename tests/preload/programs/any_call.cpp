#include "tests/preload/programs/any_call.h"

#include <dlfcn.h>

#include <tuple>
#include <utility>

#include "interpose/forwarded_hook_list.h"
#include "interpose/memory_hook_list.h"

namespace any_call {
namespace {

using Word = Words::value_type;

thread_local std::function<CUresult(const Words&)> answer_of_thread;

CUresult call(const char* symbol, const Words& words) {
  if (const auto answer = std::exchange(answer_of_thread, nullptr)) return answer(words);
  using Function = CUresult (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word);
  return std::apply(reinterpret_cast<Function>(dlsym(RTLD_NEXT, symbol)), words);
}

}  // namespace

void set_answer(std::function<CUresult(const Words&)> answer) { answer_of_thread = std::move(answer); }

#define DEFINE(function, symbol)                                                              \
  __attribute__((visibility("default")))                                                      \
  CUresult function(Word, Word, Word, Word, Word, Word, Word, Word, Word) asm(symbol);        \
  CUresult function(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i) { \
    return call(symbol, {a, b, c, d, e, f, g, h, i});                                         \
  }
#define ONE(symbol, ...) DEFINE(call_##symbol, #symbol)
#define BOTH(symbol, suffix, ...) DEFINE(call_##symbol, #symbol) DEFINE(call_##symbol##suffix, #symbol #suffix)
ELASTIC_QUEUEING_CALLS(ONE, BOTH)
ELASTIC_ORDERED_MEMORY_CALLS(ONE, BOTH)
ELASTIC_WAITING_CALLS(ONE, BOTH)
ELASTIC_OLD_LAUNCH_CALLS(ONE, BOTH)
ONE(cuStreamBeginRecaptureToGraph)
ONE(cuStreamBeginCaptureToCig)
ONE(cuStreamEndCaptureToCig)
#undef ONE
#undef BOTH

std::vector<Row> rows() {
  using namespace elastic::interpose;
  std::vector<Row> all;
  std::string_view kind;
  const auto add = [&](const char* symbol, int count, int stream) { all.push_back({symbol, kind, count, stream}); };
#define ONE(symbol, version, ...) add(#symbol, __VA_ARGS__);
#define BOTH(symbol, suffix, version, per_thread_version, ...) \
  add(#symbol, __VA_ARGS__);                                   \
  add(#symbol #suffix, __VA_ARGS__);
  kind = "queueing";
  ELASTIC_QUEUEING_CALLS(ONE, BOTH)
  ELASTIC_ORDERED_MEMORY_CALLS(ONE, BOTH)
  kind = "waiting";
  ELASTIC_WAITING_CALLS(ONE, BOTH)
  kind = "old_launch";
  ELASTIC_OLD_LAUNCH_CALLS(ONE, BOTH)
  return all;
}

}  // namespace any_call
