#include "analyse/loop_finder.h"

#include <algorithm>

namespace elastic::tracer {

void LoopFinder::watch(const Instruction& instruction, const Machine& machine, const Member& member) {
  if (!member.divides_work || member.team < kLeastTeam) return;
  if (instruction.divides && machine.value_of(instruction, 0) != static_cast<std::int64_t>(member.team)) {
    other_divisions_.insert(&instruction);
  } else if (instruction.divides && !other_divisions_.contains(&instruction)) {
    std::uint64_t count = machine.general(kRax);
    if (instruction.values[0].bytes == sizeof(std::uint32_t)) count = static_cast<std::uint32_t>(count);
    take_dividend(count, member);
    has_compared_ = true;
  }
  if (has_compared_ || member.iterations != 0) return;
  if (instruction.compares) {
    sides_ = {machine.value_of(instruction, 0), machine.value_of(instruction, 1)};
    has_constant_ = instruction.values[1].place == Value::In::constant;
  } else if (instruction.tests_order) {
    take_comparison(instruction, member);
  }
}

void LoopFinder::take_dividend(std::uint64_t count, const Member& member) {
  // By hand, a part often runs from `n * thread / team` to `n * (thread + 1) / team`.
  const std::uint64_t low = std::min(count, last_dividend_);
  const std::uint64_t difference = std::max(count, last_dividend_) - low;
  const bool is_pair = low != 0 && low == difference * member.number;
  last_dividend_ = is_pair ? 0 : count;
  if (is_pair) {
    size_ = size_before_dividend_;
    count = difference;
  }
  size_before_dividend_ = size_;
  if (count > size_.parts) size_ = {count, count};
}

void LoopFinder::take_comparison(const Instruction& branch, const Member& member) {
  const auto number = static_cast<std::int64_t>(member.number);
  const auto is_start = [&](std::int64_t side) { return side > 0 && number > 0 && side % number == 0; };
  auto [start, end] = std::exchange(sides_, {});
  if (!has_constant_ && is_start(end) && (!is_start(start) || end < start)) std::swap(start, end);
  // `start < n` is compiled as `start <= n - 1`.
  if (has_constant_ && branch.sides_with_less) ++end;
  if (!is_start(start) || end <= 1 || end == static_cast<std::int64_t>(member.team)) return;
  has_compared_ = true;
  size_ = {static_cast<std::uint64_t>(end), static_cast<std::uint64_t>((end - 1) / (start / number) + 1)};
}

}  // namespace elastic::tracer
