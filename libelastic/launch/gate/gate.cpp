#include "launch/gate/gate.h"

#include <thread>

#include "registry/clock.h"

namespace elastic::launch {

void Gate::wait_until_open() {
  const auto deadline = registry::Clock::now() + registry::kLongestHold;
  const auto must_wait = [&](std::uint32_t state) {
    return (state & kClosed) != 0 && registry::Clock::now() < deadline;
  };
  do {
    state_.fetch_sub(1);
    while (must_wait(state_.load())) std::this_thread::sleep_for(std::chrono::microseconds(50));
  } while (must_wait(state_.fetch_add(1)));
}

}  // namespace elastic::launch
