#include "limits/busy_points.h"

#include <bit>

namespace elastic::limits {
namespace {

constexpr std::chrono::microseconds kBetweenPoints{32};
/// The other half of a word says which points these are.
constexpr std::uint64_t kPointsInWord = 32;

}  // namespace

Seconds BusyPoints::mark(Clock::time_point from, Clock::time_point until) {
  if (words_.empty()) return {};
  const std::uint64_t end = until.time_since_epoch() / kBetweenPoints;
  const std::uint64_t kept = (words_.size() - 1) * kPointsInWord;
  std::uint64_t point = std::max<std::uint64_t>(from.time_since_epoch() / kBetweenPoints, end - std::min(end, kept));
  int shared = 0;
  while (point < end) {
    const std::uint64_t group = point / kPointsInWord;
    const std::uint64_t count = std::min(end, (group + 1) * kPointsInWord) - point;
    const std::uint64_t points = ((std::uint64_t{1} << count) - 1) << point % kPointsInWord;
    const std::uint64_t label = group << kPointsInWord;
    peers::Word& word = words_[group % words_.size()];
    std::uint64_t seen = word;
    std::uint64_t marked = 0;
    do {
      marked = (seen ^ label) >> kPointsInWord == 0 ? seen : label;
    } while (!word.compare_exchange_weak(seen, marked | points));
    shared += std::popcount(marked & points);
    point += count;
  }
  return shared * kBetweenPoints;
}

}  // namespace elastic::limits
