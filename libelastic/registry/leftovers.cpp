#include "registry/leftovers.h"

#include <algorithm>
#include <functional>

#include "registry/kernel.h"

namespace elastic::registry {
namespace {

constexpr std::size_t kSharedBytes = 2;
/// An SM that runs a block keeps its carve-out, which is some multiple of this.
constexpr std::uint32_t kCarveoutStep = 4 << 10;

bool fits(const plan::Resources& block, const plan::Resources& left) {
  return std::ranges::equal(block, left, std::less_equal());
}

bool may_wait(const std::weak_ptr<const Kernel>& known) {
  const std::shared_ptr<const Kernel> kernel = known.lock();
  return kernel && kernel->is_loaded() && !kernel->is_harmless();
}

}  // namespace

bool Enlargement::is_crowded_by(const plan::Resources& left) const {
  if (!fits(original, left)) return false;
  plan::Resources least = left;
  least[kSharedBytes] = original[kSharedBytes] + (left[kSharedBytes] - original[kSharedBytes]) % kCarveoutStep;
  return !fits(rewritten, least);
}

bool Leftovers::add(const std::shared_ptr<const Kernel>& kernel, const plan::Resources& left) {
  const std::lock_guard lock(mutex_);
  std::weak_ptr<const Kernel>& known = left_[{kernel.get(), left}];
  if (!std::exchange(known, kernel).expired()) return false;
  if (std::ranges::none_of(admitted_, [&](const Enlargement& each) { return each.is_crowded_by(left); })) return false;
  return may_crowd_ = true;
}

bool Leftovers::admit(const Enlargement& enlargement) {
  const std::lock_guard lock(mutex_);
  std::erase_if(left_, [](const auto& entry) { return !may_wait(entry.second); });
  if (crowd(enlargement)) return false;
  admitted_.insert(enlargement);
  return true;
}

bool Leftovers::find_crowding() {
  return std::ranges::any_of(admitted_, [this](const Enlargement& each) { return crowd(each); });
}

bool Leftovers::crowd(const Enlargement& enlargement) const {
  return std::ranges::any_of(left_, [&](const auto& entry) {
    return enlargement.is_crowded_by(entry.first.second) && may_wait(entry.second);
  });
}

}  // namespace elastic::registry
