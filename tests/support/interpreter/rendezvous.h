#pragma once

#include <vector>

#include "tests/support/interpreter/block.h"

namespace elastic::interpreter {

/// Call when `thread` has begun to wait or has exited. It completes every barrier and warp operation that now can be,
/// and appends the threads that go on. As on hardware, nothing waits for a thread that has exited.
void settle(Thread& thread, std::vector<Thread*>& woken);

}  // namespace elastic::interpreter
