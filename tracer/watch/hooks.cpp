// The functions by which GCC's and LLVM's code begins a parallel region or waits at a barrier.

#include <alloca.h>

#include <cstdarg>
#include <utility>

#include "watch/hook_list.h"
#include "watch/process_copy.h"
#include "watch/regions.h"

/// Calls a function with `count` arguments of a pointer's size. There must be six to read.
extern "C" void call_with_arguments(const void* function, const void* const* arguments, std::size_t count);

asm(R"(
  .pushsection .text
call_with_arguments:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdi, %r11; mov %rsi, %r10
  test $1, %dl; jz 1f
  cmp $6, %rdx; jbe 1f
  push %rax
1:cmp $6, %rdx; jbe 2f
  dec %rdx; push (%r10,%rdx,8); jmp 1b
2:mov (%r10), %rdi; mov 8(%r10), %rsi; mov 16(%r10), %rdx; mov 24(%r10), %rcx; mov 32(%r10), %r8; mov 40(%r10), %r9
  xor %eax, %eax
  call *%r11
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .popsection
)");

namespace elastic::tracer {
namespace {

constexpr std::size_t kArgumentsInRegisters = 6;

template <class... Rest>
void run_gnu_region(std::string_view name, const void* caller, const Subject& subject, Rest... rest) {
  if (is_in_a_copy()) return run_as_own_team(subject.body, subject.data, subject.loop);
  const auto* body = reinterpret_cast<const void*>(subject.body);
  const Runtime& runtime = Runtime::of(name, body);
  const WatchedCall call(runtime, {body, caller}, subject);
  runtime.call(name, subject.body, subject.data, subject.threads, rest...);
}

/// A region's body in LLVM's code takes two numbers of the thread, and then each shared variable.
struct LlvmBody {
  const void* function;
  const void* const* arguments;
  std::size_t count;

  static void run(void* self) {
    const auto& body = *static_cast<LlvmBody*>(self);
    call_with_arguments(body.function, body.arguments, body.count);
  }
};

struct LlvmPlace {
  std::array<std::int32_t, 4> flags;
  const char* source;
};

/// For the next region, from LLVM's code.
thread_local unsigned pushed_threads = 0;

}  // namespace

#define HOOK extern "C" [[gnu::visibility("default")]] void
#define CALLER __builtin_return_address(0)

HOOK GOMP_parallel(Body body, void* data, unsigned threads, unsigned flags) {
  run_gnu_region(__func__, CALLER, {body, data, threads}, flags);
}

HOOK GOMP_parallel_sections(Body body, void* data, unsigned threads, unsigned count, unsigned flags) {
  run_gnu_region(__func__, CALLER, {body, data, threads, Loop{.count = count}}, count, flags);
}

// Schedules that are chosen at run time have no chunk. Their flags pass in its place, and the last argument is unread.
#define LOOP_HOOK(name)                                                                                         \
  HOOK name(Body body, void* data, unsigned threads, long first, long end, long step, long chunk, long flags) { \
    const Subject subject{body, data, threads, Loop::up_to(first, end, step)};                                  \
    run_gnu_region(#name, CALLER, subject, first, end, step, chunk, flags);                                     \
  }
ELASTIC_LOOP_HOOKS(LOOP_HOOK)

// Some say whether the region was cancelled.
#define BARRIER_HOOK(name)                                            \
  extern "C" [[gnu::visibility("default")]] bool name() {             \
    ++barriers;                                                       \
    return Runtime::of(#name, CALLER).call<std::uint8_t>(#name) != 0; \
  }
ELASTIC_BARRIER_HOOKS(BARRIER_HOOK)

HOOK __kmpc_barrier(void* place, std::int32_t thread) {
  ++barriers;
  Runtime::of(__func__, CALLER).call(__func__, place, thread);
}

extern "C" [[gnu::visibility("default")]] std::int32_t __kmpc_cancel_barrier(void* place, std::int32_t thread) {
  // It may call the plain one several times.
  const auto passed = barriers + 1;
  const auto is_cancelled = Runtime::of(__func__, CALLER).call<std::int32_t>(__func__, place, thread);
  barriers = passed;
  return is_cancelled;
}

HOOK __kmpc_push_num_threads(void* place, std::int32_t thread, std::int32_t threads) {
  if (is_in_a_copy()) return;
  pushed_threads = threads;
  Runtime::of(__func__, CALLER).call(__func__, place, thread, threads);
}

HOOK __kmpc_fork_call(LlvmPlace* place, std::int32_t count, const void* body, ...) {
  // A copy's own heap must not serve the emulated thread as well.
  auto** arguments = static_cast<const void**>(alloca((count + kArgumentsInRegisters + 1) * sizeof(void*)));
  va_list variables;
  va_start(variables, body);
  for (int each = 0; each < count; ++each) arguments[3 + each] = va_arg(variables, void*);
  va_end(variables);

  static thread_local std::int32_t thread = 0;
  const std::int32_t number_in_team = 0;
  arguments[1] = &thread;
  arguments[2] = &number_in_team;
  LlvmBody alone{body, arguments + 1, static_cast<std::size_t>(count) + 2};
  if (is_in_a_copy()) return run_as_own_team(LlvmBody::run, &alone, std::nullopt);

  const Runtime& runtime = Runtime::of(__func__, body);
  thread = runtime.global_thread(place);
  const WatchedCall call(runtime, {body, CALLER, place == nullptr ? nullptr : place->source},
                         {LlvmBody::run, &alone, pushed_threads});
  // The empty region after a sample has used it up.
  if (pushed_threads != 0) runtime.call("__kmpc_push_num_threads", place, thread, std::exchange(pushed_threads, 0));
  arguments[0] = place;
  arguments[1] = reinterpret_cast<const void*>(static_cast<std::intptr_t>(count));
  arguments[2] = body;
  call_with_arguments(runtime.hooked.at(__func__), arguments, count + 3);
}

}  // namespace elastic::tracer
