// Calls whose arguments are handed on unread. They pass the gate.

#include <array>
#include <bit>
#include <cstdint>
#include <tuple>

#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

using Word = std::uintptr_t;
/// The caller cleans the stack, so a function may be given more arguments than it takes.
using Words = std::array<Word, 9>;

/// Whether the call is a copy that returns only after the default stream's earlier work.
bool waits_for_stream(Hook hook, Word bytes) {
  constexpr Word kMostUploadedAtOnce = 64 << 10;
  if (hook == Hook::for_cuMemcpyDtoH_v2 || hook == Hook::for_cuMemcpyDtoH_v2_ptds) return bytes != 0;
  return (hook == Hook::for_cuMemcpyHtoD_v2 || hook == Hook::for_cuMemcpyHtoD_v2_ptds) && bytes > kMostUploadedAtOnce;
}

CUstream stream_in(const Interception& next, const Words& words, int place) {
  return next.named(place < 0 ? nullptr : std::bit_cast<CUstream>(words[place]));
}

CUresult hand_on(const Interception& next, const Words& words, int stream,
                 registry::WaitingWork* waiting_work = nullptr) {
  const auto call = [&] {
    if (waiting_work != nullptr) waiting_work->note_waiting_call();
    return std::apply(next, words);
  };
  return next.in_stream(stream == kEveryStream ? launch::StreamLocks::kEveryStream : stream_in(next, words, stream),
                        call);
}

/// Events join streams, and they and downloads end requests.
void tell(launch::Latency& latency, const Interception& next, Hook hook, const Words& words) {
  const auto stream = [&](int place) { return next.named(std::bit_cast<CUstream>(words[place])); };
  switch (hook) {
    case Hook::for_cuEventRecord:
    case Hook::for_cuEventRecord_ptsz:
    case Hook::for_cuEventRecordWithFlags:
    case Hook::for_cuEventRecordWithFlags_ptsz: return latency.note_record(std::bit_cast<CUevent>(words[0]), stream(1));
    case Hook::for_cuStreamWaitEvent:
    case Hook::for_cuStreamWaitEvent_ptsz:
      return latency.note_wait_for_event(stream(0), std::bit_cast<CUevent>(words[1]));
    case Hook::for_cuMemcpyDtoH_v2:
    case Hook::for_cuMemcpyDtoH_v2_ptds: return latency.note_wait_for(next.named(nullptr));
    default: return;
  }
}

CUresult queueing(Hook hook, const Words& words, int stream) {
  const Interception next(hook);
  next.with_latency([&](launch::Latency& latency) { tell(latency, next, hook, words); });
  if (waits_for_stream(hook, words[2]) && next.existing_runtime() != nullptr) {
    next.with_runtime(
        [&](runtime::Runtime& runtime) { runtime.copies().wait_before_blocking_copy(next.named(nullptr)); });
  }
  return hand_on(next, words, stream);
}

CUresult waiting(Hook hook, const Words& words, int stream) {
  const Interception next(hook);
  registry::WaitingWork* waiting_work = nullptr;
  // This makes the runtime, since the call may come before the first load and still be waiting long after.
  next.with_runtime([&](runtime::Runtime& runtime) { waiting_work = &runtime.registry().waiting_work(); });
  return hand_on(next, words, stream, waiting_work);
}

/// A launch on several devices is held as if it were in the default stream.
CUresult old_launch(Hook hook, const Words& words, int stream) {
  std::optional<limits::TimeKeeper::Launch> limited;
  {
    const Interception next(hook);
    next.with_runtime([&](runtime::Runtime& runtime) {
      limited.emplace(runtime.time(),
                      limits::Submission{stream_in(next, words, stream), std::bit_cast<void*>(words[0]), 1});
    });
  }
  return waiting(hook, words, stream);
}

}  // namespace

// A hook takes exactly its function's arguments: it would be free to overwrite any more, in its caller's frame.
#define ELASTIC_WORDS_1(type) type a
#define ELASTIC_WORDS_2(type) ELASTIC_WORDS_1(type), type b
#define ELASTIC_WORDS_3(type) ELASTIC_WORDS_2(type), type c
#define ELASTIC_WORDS_4(type) ELASTIC_WORDS_3(type), type d
#define ELASTIC_WORDS_5(type) ELASTIC_WORDS_4(type), type e
#define ELASTIC_WORDS_6(type) ELASTIC_WORDS_5(type), type f
#define ELASTIC_WORDS_7(type) ELASTIC_WORDS_6(type), type g
#define ELASTIC_WORDS_8(type) ELASTIC_WORDS_7(type), type h
#define ELASTIC_WORDS_9(type) ELASTIC_WORDS_8(type), type i

// Symbols are pasted and quoted at once: passed to another macro, they would first be renamed by cuda.h.
#define ELASTIC_FORWARD(function, hook, symbol, count, ...)                                          \
  __attribute__((visibility("default"))) CUresult function(ELASTIC_WORDS_##count(Word)) asm(symbol); \
  CUresult function(ELASTIC_WORDS_##count(Word)) { return kClass(Hook::hook, {ELASTIC_WORDS_##count()}, __VA_ARGS__); }
#define ELASTIC_ONE(symbol, version, ...) ELASTIC_FORWARD(hook_##symbol, for_##symbol, #symbol, __VA_ARGS__)
#define ELASTIC_BOTH(symbol, suffix, version, per_thread_version, ...) \
  ELASTIC_FORWARD(hook_##symbol, for_##symbol, #symbol, __VA_ARGS__)   \
  ELASTIC_FORWARD(hook_##symbol##suffix, for_##symbol##suffix, #symbol #suffix, __VA_ARGS__)
#define ELASTIC_CLASS(function, CALLS) \
  namespace CALLS##_hooks {            \
    constexpr auto kClass = function;  \
    CALLS(ELASTIC_ONE, ELASTIC_BOTH)   \
  }

ELASTIC_CLASS(queueing, ELASTIC_QUEUEING_CALLS)
ELASTIC_CLASS(waiting, ELASTIC_WAITING_CALLS)
ELASTIC_CLASS(old_launch, ELASTIC_OLD_LAUNCH_CALLS)

/// Laid out as CUeglFrame, whose header needs EGL's.
struct EglFrame {
  std::array<void*, 3> planes;
  std::array<unsigned, 9> format;
};

ELASTIC_HOOK(cuEGLStreamProducerPresentFrame, (void* connection, EglFrame frame, CUstream* stream)) {
  const Interception next(Hook::for_cuEGLStreamProducerPresentFrame);
  return next.in_stream(launch::StreamLocks::kEveryStream, [&] { return next(connection, frame, stream); });
}

}  // namespace elastic::interpose
