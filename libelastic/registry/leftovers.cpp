#include "registry/leftovers.h"

#include <algorithm>
#include <functional>

#include "device/share_table.h"
#include "registry/kernel.h"

namespace elastic::registry {
namespace {

constexpr std::size_t kSharedBytes = 2;
/// An SM that runs a block keeps its carve-out, which is some multiple of this.
constexpr std::uint32_t kCarveoutStep = 4 << 10;
/// With more ways to fill an SM than this, any room at all may be what is left.
constexpr std::size_t kMostLeftovers = 1024;

bool fits(const plan::Resources& block, const plan::Resources& left) {
  return std::ranges::equal(block, left, std::less_equal());
}

bool only_original_fits(const Enlargement& enlargement, const plan::Resources& left) {
  const auto& [original, rewritten] = enlargement;
  if (!fits(original, left)) return false;
  plan::Resources least = left;
  least[kSharedBytes] = original[kSharedBytes] + (left[kSharedBytes] - original[kSharedBytes]) % kCarveoutStep;
  return !fits(rewritten, least);
}

}  // namespace

bool Leftovers::add(const Launch& launch) {
  const std::lock_guard lock(mutex_);
  if (!admitted_.empty() || waiters_.size() >= forgets_at_) forget_harmless();
  const std::size_t crowded_before = crowded_among_admitted();
  // The weak pointer keeps the kernel's address from being used again.
  Waiter& waiter = waiters_.try_emplace({launch.kernel.get(), launch.taken}, Waiter{launch.kernel}).first->second;
  if (waiter.queues.size() == device::kMaxBlocksPerSm || !waiter.queues.insert(launch.queue).second) return false;
  of_sm_ = launch.of_sm;
  left_.clear();
  is_crowded_.clear();
  const std::size_t crowded = crowded_among_admitted();
  may_crowd_ = crowded != 0;
  return crowded > crowded_before;
}

bool Leftovers::admit(const Enlargement& enlargement) {
  const std::lock_guard lock(mutex_);
  forget_harmless();
  if (crowd(enlargement)) return false;
  admitted_.insert(enlargement);
  return true;
}

void Leftovers::forget_harmless() {
  const auto is_harmless = [](const auto& entry) {
    const std::shared_ptr<const Kernel> kernel = entry.second.kernel.lock();
    return !kernel || !kernel->is_loaded() || kernel->is_harmless();
  };
  if (std::erase_if(waiters_, is_harmless) != 0) {
    left_.clear();
    is_crowded_.clear();
  }
  forgets_at_ = 2 * waiters_.size() + 1;
}

std::size_t Leftovers::crowded_among_admitted() {
  return std::ranges::count_if(admitted_, [this](const Enlargement& each) { return crowd(each); });
}

bool Leftovers::crowd(const Enlargement& enlargement) {
  const auto [known, is_new] = is_crowded_.try_emplace(enlargement);
  if (!is_new) return known->second;
  const std::set<plan::Resources>& possible = possible_leftovers();
  const auto is_too_small = [&](const plan::Resources& left) {
    return left != of_sm_ && only_original_fits(enlargement, left);
  };
  return known->second = possible.size() > kMostLeftovers ? only_original_fits(enlargement, enlargement.first)
                                                          : std::ranges::any_of(possible, is_too_small);
}

const std::set<plan::Resources>& Leftovers::possible_leftovers() {
  if (!left_.empty()) return left_;
  std::map<std::uint64_t, std::set<plan::Resources>> taken_by_queue;
  for (const auto& [key, waiter] : waiters_) {
    for (const std::uint64_t queue : waiter.queues) taken_by_queue[queue].insert(key.second);
  }
  left_ = {of_sm_};
  for (const auto& [queue, choices] : taken_by_queue) {
    for (const plan::Resources& before : std::set(left_)) {
      if (left_.size() > kMostLeftovers) return left_;
      for (plan::Resources taken : choices) {
        if (!fits(taken, before)) continue;
        std::ranges::transform(before, taken, taken.begin(), std::minus());
        left_.insert(taken);
      }
    }
  }
  return left_;
}

}  // namespace elastic::registry
