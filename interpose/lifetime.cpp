// All that runs in a process that never touches CUDA. Neither function starts a thread, opens a file or prints.

#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

// A preloaded library is initialised on the main thread.
__attribute__((constructor)) void at_load() { runtime::Runtime::stop_when_this_thread_exits(); }

// This runs after the program's destructors, so the report has their launches too.
__attribute__((destructor)) void at_exit() {
  runtime::Runtime* runtime = runtime::Runtime::existing();
  if (runtime == nullptr) return;
  try {
    runtime->write_report();
  } catch (const std::exception& error) {
    warn_of(error);
  }
}

}  // namespace
}  // namespace elastic::interpose
