#pragma once

#include <chrono>
#include <thread>

namespace elastic::cli {

/// Tries until the condition holds or the time is up.
template <class Condition>
bool holds_within(std::chrono::duration<double> limit, Condition holds) {
  const auto start = std::chrono::steady_clock::now();
  while (!holds()) {
    if (std::chrono::steady_clock::now() - start > limit) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace elastic::cli
