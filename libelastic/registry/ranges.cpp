#include "registry/ranges.h"

#include <algorithm>
#include <utility>

namespace elastic::registry {

int Ranges::push(const void* domain, std::string name) {
  if (open_.size() == kDeepest) return static_cast<int>(kDeepest + too_deep_++);
  open_.push_back({domain, std::move(name), Clock::now()});
  has_changed_ = true;
  return static_cast<int>(open_.size()) - 1;
}

int Ranges::pop(const void* domain, Open& popped) {
  if (too_deep_ > 0) return static_cast<int>(kDeepest + --too_deep_);
  const auto last = std::ranges::find(open_.rbegin(), open_.rend(), domain, &Open::domain);
  if (last == open_.rend()) return -1;
  popped = std::move(*last);
  open_.erase(std::next(last).base());
  has_changed_ = true;
  return static_cast<int>(open_.size());
}

std::uint64_t Ranges::match(std::span<const Rule> rules) {
  if (!std::exchange(has_changed_, false)) return matching_;
  matching_ = 0;
  for (const Open& range : open_) matching_ |= rules_matching_range(rules, range.name);
  return matching_;
}

}  // namespace elastic::registry
