#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "emulate/mappings.h"

namespace elastic::tracer {

/// Foretells a branch by the longest history of outcomes that it has been seen after.
class BranchPredictor {
 public:
  /// Returns whether it was right.
  bool take(Address branch, bool is_taken) {
    int guess = 0;
    for (const unsigned length : {16, 8, 4, 0}) {
      const std::uint64_t context = (branch << 17 | (history_ & ((1U << length) - 1)) | 1U << length) * kMixer;
      std::int16_t& leaning = leanings_[context >> (64 - kTableBits)];
      // One outcome says little, if a shorter history knows more.
      if (guess == 0 && (std::abs(leaning) > 1 || length == 0)) guess = leaning;
      leaning = static_cast<std::int16_t>(std::clamp(leaning + (is_taken ? 1 : -1), -kMostLeaning, kMostLeaning));
    }
    history_ = history_ << 1 | is_taken;
    return guess == 0 ? is_taken : (guess > 0) == is_taken;
  }

 private:
  static constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  static constexpr unsigned kTableBits = 18;
  static constexpr int kMostLeaning = 4;

  std::vector<std::int16_t> leanings_ = std::vector<std::int16_t>(1 << kTableBits);
  std::uint32_t history_ = 0;
};

}  // namespace elastic::tracer
