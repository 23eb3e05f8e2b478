// Preloaded, it raises SIGALRM inside an allocation. Where the real allocator would then deadlock, it ends the process.

#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): glibc's.
extern "C" void* __libc_malloc(std::size_t bytes);
extern "C" void* __libc_calloc(std::size_t count, std::size_t bytes);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

constexpr int kDeadlock = 86;

constinit thread_local bool is_armed __attribute__((tls_model("initial-exec"))) = false;
constinit thread_local bool holds_lock __attribute__((tls_model("initial-exec"))) = false;

void enter() {
  if (holds_lock) _exit(kDeadlock);
  holds_lock = std::exchange(is_armed, false);
  if (holds_lock) std::raise(SIGALRM);
}

}  // namespace

#pragma GCC visibility push(default)

extern "C" void interrupt_next_allocation() { is_armed = true; }

extern "C" void* malloc(std::size_t bytes) noexcept {
  enter();
  return __libc_malloc(bytes);
}

extern "C" void* calloc(std::size_t count, std::size_t bytes) noexcept {
  enter();
  return __libc_calloc(count, bytes);
}

#pragma GCC visibility pop
