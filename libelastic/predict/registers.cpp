#include "predict/registers.h"

#include <algorithm>

namespace elastic::predict {
namespace {

/// They take 2 KB each.
constexpr std::size_t kMostLarge = 8192;

bool is_large(const Estimate& estimate) { return !estimate.numbers.are_equal() || estimate.comparison != nullptr; }

}  // namespace

void Chain::raise_to(const Chain& other) {
  cycles = std::max(cycles, other.cycles);
  gathers = std::max(gathers, other.gathers);
}

void Depth::raise_to(const Depth& other) {
  chain.raise_to(other.chain);
  operations = std::max(operations, other.operations);
  loads = std::max(loads, other.loads);
}

void Registers::put(Slot& slot, Estimate estimate) {
  if (is_large(slot.estimate)) --large_;
  if (is_large(estimate) && large_ == kMostLarge) estimate = data(estimate.differs_in_a_warp());
  if (is_large(estimate)) ++large_;
  slot.estimate = std::move(estimate);
}

void Registers::write(ptx::Index reg, Estimate estimate, const Depth& depth, const Visits& writers) {
  Slot& slot = slots_[reg];
  if (slot.is_written && estimate.certainty != Certainty::unknown && std::ranges::count(writers.threads, 0.0) != 0) {
    budget_.spend(cost::kPass);
    if (slot.estimate.certainty == Certainty::unknown) estimate.certainty = Certainty::unknown;
    estimate.numbers = Numbers::from(
        [&](std::size_t thread) { return (writers.threads[thread] != 0 ? estimate : slot.estimate).numbers[thread]; });
  }
  put(slot, std::move(estimate));
  slot.depth = depth;
  slot.is_written = true;
}

Registers::Snapshot Registers::snapshot(std::span<const ptx::Index> regs) const {
  budget_.spend(static_cast<double>(regs.size()));
  Snapshot estimates;
  estimates.reserve(regs.size());
  for (const ptx::Index reg : regs) estimates.push_back(slots_[reg].estimate);
  return estimates;
}

void Registers::advance(std::span<const ptx::Index> regs, std::span<const Snapshot, 3> seen,
                        const ByThread<double>& trips, const Visits& movers) {
  for (std::size_t place = 0; place < regs.size(); ++place) {
    Estimate estimate = seen[2][place];
    if (estimate.certainty == Certainty::unknown) continue;
    budget_.spend(cost::kPass);
    bool is_linear = true;
    const Numbers moved = Numbers::from([&](std::size_t thread) {
      const std::uint64_t last = estimate.numbers[thread];
      if (movers.threads[thread] == 0) return last;
      const std::uint64_t before = seen[1][place].numbers[thread];
      // The low half tells, and a 32-bit counter may have wrapped.
      is_linear &= static_cast<std::uint32_t>(last - 2 * before + seen[0][place].numbers[thread]) == 0;
      return last + static_cast<std::uint64_t>(trips[thread]) * (last - before);
    });
    if (is_linear) {
      estimate.numbers = moved;
    } else {
      estimate.certainty = std::max(estimate.certainty, Certainty::placeholder);
    }
    put(slots_[regs[place]], std::move(estimate));
  }
}

}  // namespace elastic::predict
