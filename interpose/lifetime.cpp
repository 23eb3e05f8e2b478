// All that runs in a process that never touches CUDA. None of it starts a thread, opens a file or prints.

#include <dlfcn.h>

#include "driver/lookup.h"
#include "interpose/hook.h"
#include "interpose/nvtx.h"
#include "interpose/signals.h"

namespace elastic::interpose {
namespace {

__attribute__((constructor)) void at_load() {
  runtime::Runtime::stop_when_main_returns();
  offer_to_nvtx();
  prepare_signal_hooks();
}

// This runs after the program's destructors, so the report has their launches too.
__attribute__((destructor)) void at_exit() {
  try {
    runtime::Runtime::write_last_report();
  } catch (const std::exception& error) {
    warn_of(error);
  }
  runtime::client_end::finish_exit();
}

}  // namespace

// The compiler must not be at work when its exit handlers run, and it registers them later than we could ours.
// Returning from main does not come here, and `at_load` covers that.
[[noreturn]] __attribute__((visibility("default"))) void hook_exit(int status) asm("exit");
void hook_exit(int status) {
  runtime::client_end::hold_if_ending();
  runtime::Runtime::stop_threads();
  reinterpret_cast<void (*)(int)>(driver::real_dlsym()(RTLD_NEXT, "exit"))(status);
  __builtin_unreachable();
}

}  // namespace elastic::interpose
