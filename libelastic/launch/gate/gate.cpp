#include "launch/gate/gate.h"

#include <thread>

namespace elastic::launch {

using registry::Clock;

bool Gate::Closure::lock(std::uint64_t overtakings_before) const {
  const std::uint32_t before = gate_.state_.fetch_or(kLocked);
  if ((before & ~kLocked) == kClosed && overtakings() == overtakings_before) return true;
  if ((before & kLocked) == 0) gate_.state_.fetch_and(~kLocked);
  return false;
}

void Gate::wait_until_open() {
  const Clock::time_point start = Clock::now();
  const auto must_wait = [&](std::uint32_t state) {
    const Clock::duration longest = (state & kLocked) != 0 ? registry::kLongestHold : longest_hold_.load();
    return (state & kClosed) != 0 && Clock::now() - start < longest;
  };
  do {
    state_.fetch_sub(1);
    while (must_wait(state_.load())) std::this_thread::sleep_for(std::chrono::microseconds(50));
  } while (must_wait(state_.fetch_add(1)));
  ++overtakings_;
}

}  // namespace elastic::launch
