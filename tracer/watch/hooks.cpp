// The functions by which GCC's and LLVM's code begins a parallel region or waits at a barrier.

#include <alloca.h>
#include <dlfcn.h>

#include <cstdarg>
#include <utility>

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

/// The real function behind a hook.
struct Original {
  const Runtime* runtime = nullptr;
  void* function = nullptr;

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
  }
};

/// It depends on the caller only where no runtime is loaded for the whole process.
template <auto kHook>
Original original_of(const char* name, const void* caller) {
  static const bool kIsGlobal = ::dlsym(RTLD_NEXT, name) != nullptr;
  thread_local Original original;
  thread_local const void* last_caller = nullptr;
  if (original.function == nullptr || (!kIsGlobal && caller != last_caller)) {
    const Runtime& runtime = Runtime::of(name, caller);
    original = {&runtime, runtime.find(name)};
    last_caller = caller;
  }
  return original;
}

template <auto kHook, class... Rest>
void run_gnu_region(const char* name, const void* caller, const Subject& subject, Rest... rest) {
  if (is_in_a_copy()) return run_as_own_team(subject.body, subject.data, subject.loop);
  const auto* body = reinterpret_cast<const void*>(subject.body);
  const Original original = original_of<kHook>(name, body);
  const WatchedCall call(*original.runtime, {body, caller}, subject);
  original(subject.body, subject.data, subject.threads, rest...);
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
#define ORIGINAL(name) original_of<name>(#name, CALLER)

HOOK GOMP_parallel(Body body, void* data, unsigned threads, unsigned flags) {
  run_gnu_region<GOMP_parallel>(__func__, CALLER, {body, data, threads}, flags);
}

HOOK GOMP_parallel_sections(Body body, void* data, unsigned threads, unsigned count, unsigned flags) {
  run_gnu_region<GOMP_parallel_sections>(__func__, CALLER, {body, data, threads, Loop{.count = count}}, count, flags);
}

// Schedules that are chosen at run time have no chunk. Their flags pass in its place, and the last argument is unread.
#define LOOP_HOOK(name)                                                                                         \
  HOOK name(Body body, void* data, unsigned threads, long first, long end, long step, long chunk, long flags) { \
    const Subject subject{body, data, threads, Loop::up_to(first, end, step)};                                  \
    run_gnu_region<name>(#name, CALLER, subject, first, end, step, chunk, flags);                               \
  }
LOOP_HOOK(GOMP_parallel_loop_static)
LOOP_HOOK(GOMP_parallel_loop_dynamic)
LOOP_HOOK(GOMP_parallel_loop_guided)
LOOP_HOOK(GOMP_parallel_loop_runtime)
LOOP_HOOK(GOMP_parallel_loop_nonmonotonic_dynamic)
LOOP_HOOK(GOMP_parallel_loop_nonmonotonic_guided)
LOOP_HOOK(GOMP_parallel_loop_nonmonotonic_runtime)
LOOP_HOOK(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define BARRIER_HOOK(name) \
  HOOK name() {            \
    ++barriers;            \
    ORIGINAL(name)();      \
  }
BARRIER_HOOK(GOMP_barrier)
BARRIER_HOOK(GOMP_loop_end)
BARRIER_HOOK(GOMP_sections_end)

HOOK __kmpc_barrier(void* place, std::int32_t thread) {
  ++barriers;
  ORIGINAL(__kmpc_barrier)(place, thread);
}

HOOK __kmpc_push_num_threads(void* place, std::int32_t thread, std::int32_t threads) {
  if (is_in_a_copy()) return;
  pushed_threads = threads;
  ORIGINAL(__kmpc_push_num_threads)(place, thread, threads);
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

  const Original original = original_of<__kmpc_fork_call>(__func__, body);
  thread = original.runtime->global_thread(place);
  const WatchedCall call(*original.runtime, {body, CALLER, place == nullptr ? nullptr : place->source},
                         {LlvmBody::run, &alone, std::exchange(pushed_threads, 0)});
  arguments[0] = place;
  arguments[1] = reinterpret_cast<const void*>(static_cast<std::intptr_t>(count));
  arguments[2] = body;
  call_with_arguments(original.function, arguments, count + 3);
}

}  // namespace elastic::tracer
