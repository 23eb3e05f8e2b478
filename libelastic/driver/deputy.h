#pragma once

#include <chrono>

// A sleeping thread that acts for one which a signal has interrupted in our code. That one may hold any lock, even
// malloc's, so it can neither allocate nor start a thread.
namespace elastic::driver::deputy {

/// Before any other thread of ours starts, with signals blocked. False if an errand came first: the process is ending,
/// and no thread may start. Throws as std::thread does.
bool start();

/// Whether the work was done in time. Safe in a signal handler.
bool run(void (*work)(), std::chrono::seconds patience) noexcept;

}  // namespace elastic::driver::deputy
