#include "report/timeline.h"

#include <algorithm>
#include <unordered_map>

namespace elastic::report {
namespace {

void absorb(Span& earlier, const Span& later) {
  if (later.kernel == earlier.kernel && later.mode == earlier.mode) {
    earlier.kernels_time += later.kernels_time;
  } else if (later.kernels_time > earlier.kernels_time) {
    earlier.kernel = later.kernel;
    earlier.mode = later.mode;
    earlier.kernels_time = later.kernels_time;
  }
  earlier.duration = later.start + later.duration - earlier.start;
  earlier.launches += later.launches;
}

/// Keeps the half of the rows with the highest values, in their order. Returns the value at the cut.
template <class Row>
Time keep_best_half(std::vector<Row>& rows, const std::vector<Time>& values) {
  std::vector<Time> sorted = values;
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  const Time cut = *middle;
  // Equals of the cut go from the front, until half are gone.
  auto equals_to_drop = std::count(sorted.begin(), middle, cut);
  std::vector<Row> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (values[i] > cut || (values[i] == cut && equals_to_drop-- <= 0)) kept.push_back(std::move(rows[i]));
  }
  rows = std::move(kept);
  return cut;
}

template <class Value>
void add_change(std::vector<Change<Value>>& changes, const Change<Value>& change, std::size_t most) {
  changes.push_back(change);
  if (changes.size() <= most) return;
  std::vector<Time> lives(changes.size(), Time::max());
  std::unordered_map<std::uint64_t, std::size_t> last;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const auto [entry, is_first] = last.try_emplace(changes[i].stream, i);
    if (!is_first) lives[entry->second] = changes[i].time - changes[entry->second].time;
    entry->second = i;
  }
  keep_best_half(changes, lives);
}

}  // namespace

void Timeline::add(const Span& span) {
  spans.push_back(span);
  if (spans.size() <= kMostSpans) return;
  const Time length = std::ranges::max(spans, {}, &Span::start).start - std::ranges::min(spans, {}, &Span::start).start;
  grain_ = std::max(grain_, Time(1));
  for (merge_spans(); spans.size() > kMostSpans * 3 / 4 && grain_ < 2 * length; merge_spans()) grain_ *= 1.5;
  // There are more streams than spans.
  if (spans.size() > kMostSpans * 3 / 4) spans.erase(spans.begin(), spans.end() - kMostSpans / 2);
}

void Timeline::merge_spans() {
  std::unordered_map<std::uint64_t, std::size_t> last;
  std::size_t kept = 0;
  for (const Span& span : spans) {
    const auto [entry, is_first] = last.try_emplace(span.stream, kept);
    if (!is_first && span.start + span.duration - spans[entry->second].start <= grain_) {
      absorb(spans[entry->second], span);
    } else {
      entry->second = kept;
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

void Timeline::add(const Change<Holding>& share) { add_change(shares, share, kMostShares); }

void Timeline::add(const Change<double>& value) { add_change(progress, value, kMostProgress); }

void Timeline::add(Range range) {
  ranges.push_back(std::move(range));
  if (ranges.size() <= kMostRanges) return;
  std::vector<Time> durations(ranges.size());
  std::ranges::transform(ranges, durations.begin(), &Range::duration);
  shortest_range_ = keep_best_half(ranges, durations);
  dropped_ranges += durations.size() - ranges.size();
}

// The first tell how it began, and the last how things stand.
void Timeline::add(Decision decision) {
  decisions.push_back(std::move(decision));
  if (decisions.size() <= kMostDecisions) return;
  decisions.erase(decisions.begin() + kMostDecisions / 4);
  ++dropped_decisions;
}

}  // namespace elastic::report
