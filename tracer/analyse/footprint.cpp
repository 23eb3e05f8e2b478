#include "analyse/footprint.h"

#include <algorithm>

namespace elastic::tracer {
namespace {

/// Less would be passed as a kernel's arguments.
constexpr Address kLeastArrayBytes = 1024;

}  // namespace

/// An operand's reaches form a ring.
bool Footprint::turn_to(Reach*& reach, bool writes, Address address) {
  const Mapping* mapping = mappings_.at(address);
  if (mapping == nullptr) return false;
  for (Reach* other = reach == nullptr ? nullptr : reach->next; other != reach; other = other->next) {
    if (other->mapping != mapping) continue;
    reach = other;
    return true;
  }
  Reach& added = reaches_[writes].emplace_back(Reach{{mapping->end, 0}, mapping});
  added.next = reach == nullptr ? &added : std::exchange(reach->next, &added);
  reach = &added;
  return true;
}

Footprint::Totals Footprint::totals(bool writes, const Coverage& coverage) const {
  std::vector<Reach> sorted;
  std::ranges::copy_if(reaches_[writes], std::back_inserter(sorted), &Reach::end);
  std::ranges::sort(sorted, {}, &Reach::start);
  std::vector<Reach> arrays;
  for (const Reach& reach : sorted) {
    if (arrays.empty() || reach.start > arrays.back().end) {
      arrays.push_back(reach);
      continue;
    }
    arrays.back().end = std::max(arrays.back().end, reach.end);
    for (const int follows : {0, 1}) arrays.back().new_lines[follows] += reach.new_lines[follows];
  }

  // A thread that was not sampled adds as many lines as one does to its neighbour's.
  const int typical = coverage.threads[1] > 0 ? 1 : 0;
  const double others = std::max(0.0, coverage.team - coverage.threads[0] - coverage.threads[1]);
  Totals totals;
  for (const Reach& array : arrays) {
    const double lines =
        array.new_lines[0] + array.new_lines[1] + others * array.new_lines[typical] / coverage.threads[typical];
    const double touched = lines * predict::kLineBytes;
    auto spanned = static_cast<double>(array.bytes());
    if (!coverage.has_both_ends)
      spanned = std::max(spanned, std::min(touched, static_cast<double>(array.mapping->end - array.start)));
    totals.touched_bytes += std::min(touched, spanned);
    totals.spanned_bytes += spanned;
    totals.arrays += spanned >= kLeastArrayBytes ? 1 : 0;
  }
  return totals;
}

}  // namespace elastic::tracer
