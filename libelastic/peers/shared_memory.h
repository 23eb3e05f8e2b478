#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

#include "support/result.h"

// Memory that other processes write too, and that may hold anything.
namespace elastic::peers {

using Word = std::atomic<std::uint64_t>;
static_assert(Word::is_always_lock_free);

/// Makes the file, of zeros, if there is none.
Result<void*> map_file(const std::string& path, std::size_t bytes);

inline std::uint64_t ticks_of(std::chrono::steady_clock::time_point moment) {
  return moment.time_since_epoch().count();
}

/// In either direction, for any word: another process may have read the clock later, or have another.
inline bool is_near(std::uint64_t ticks, std::chrono::steady_clock::time_point now, std::chrono::nanoseconds within) {
  return ticks != 0 && std::min(ticks - ticks_of(now), ticks_of(now) - ticks) < std::uint64_t(within.count());
}

/// Every launch of every process may do this, and they would otherwise fight over the word's cache line.
inline void refresh(Word& word, std::chrono::steady_clock::time_point now) {
  if (!is_near(word, now, std::chrono::milliseconds(2))) word = ticks_of(now);
}

}  // namespace elastic::peers
