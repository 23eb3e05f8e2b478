#pragma once

#include <cstdint>
#include <unordered_set>

#include "emulate/machine.h"
#include "emulate/team.h"

namespace elastic::tracer {

struct LoopSize {
  std::uint64_t iterations = 0;
  std::uint64_t parts = 0;  ///< The most threads that would each get some.
};

/// Finds the size of loops that a thread divides with no help from the runtime, as GCC's code does for static
/// schedules. It either divides the iterations by the team's size, or compares them with the thread's number times a
/// chunk.
class LoopFinder {
 public:
  /// A prime. Smaller numbers are too common in programs to be recognised as the team's size.
  static constexpr std::uint64_t kLeastTeam = 257;

  /// Before the instruction runs.
  void watch(const Instruction& instruction, const Machine& machine, const Member& member);
  /// Of the longest loop.
  LoopSize size() const { return size_; }

 private:
  void take_dividend(std::uint64_t count, const Member& member);
  void take_comparison(const Instruction& branch, const Member& member);

  LoopSize size_;
  LoopSize size_before_dividend_;
  std::uint64_t last_dividend_ = 0;
  std::unordered_set<const Instruction*> other_divisions_;  ///< Data may equal the team's size by chance.
  bool has_compared_ = false;
  std::array<std::int64_t, 2> sides_{};
  bool has_constant_ = false;
};

}  // namespace elastic::tracer
