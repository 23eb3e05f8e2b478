#pragma once

#include <chrono>
#include <ctime>

namespace elastic::registry {

using Clock = std::chrono::steady_clock;

/// A stream is alone when no other in its context has launched for this long.
inline constexpr std::chrono::seconds kAloneAfter{1};

/// None of the program's threads waits longer for one of ours, which may need a lock that it holds, such as dlopen's.
inline constexpr std::chrono::seconds kLongestHold{3};

/// Clock::now() to within a few milliseconds, for a fifth of its cost.
inline Clock::time_point coarse_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return Clock::time_point(std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec));
}

}  // namespace elastic::registry
