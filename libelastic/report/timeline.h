#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "device/share_table.h"
#include "support/mode.h"

namespace elastic::report {

/// Since the process first used the GPU.
using Time = std::chrono::duration<double, std::micro>;

/// Launches that followed one another in a stream.
struct Span {
  std::uint64_t stream = 0;
  const std::string* kernel = nullptr;  ///< The name of the one that took longest; null for a graph.
  Mode mode = Mode::native;
  Time start{};
  Time duration{};
  std::uint64_t launches = 1;
  Time kernels_time{};  ///< What the kernel that names it took of it.
};

/// What a stream holds of the GPU.
struct Holding {
  Mode mode = Mode::native;
  device::Share share;

  bool operator==(const Holding&) const = default;
};

/// It holds until the stream's next.
template <class Value>
struct Change {
  std::uint64_t stream = 0;
  Time time{};
  Value value{};
};

struct Range {
  std::uint64_t thread = 0;
  std::string name;
  Time start{};
  Time duration{};
};

struct Decision {
  Time time{};
  std::vector<std::uint64_t> streams;
  std::string what;
  std::string why;
};

/// What happened when, in bounded memory: it gets coarser as the run gets longer. Each stream's rows come in order.
class Timeline {
 public:
  static constexpr std::size_t kMostSpans = 20'000;
  static constexpr std::size_t kMostShares = 10'000;
  static constexpr std::size_t kMostProgress = 5'000;
  static constexpr std::size_t kMostRanges = 10'000;
  static constexpr std::size_t kMostDecisions = 2'000;

  void add(const Span& span);
  void add(const Change<Holding>& share);
  void add(const Change<double>& value);
  void add(Range range);
  void add(Decision decision);

  /// Shorter ranges would be dropped.
  Time shortest_range() const { return shortest_range_; }

  std::vector<Span> spans;
  std::vector<Change<Holding>> shares;
  std::vector<Change<double>> progress;
  std::vector<Range> ranges;
  std::deque<Decision> decisions;
  std::uint64_t dropped_ranges = 0;
  std::uint64_t dropped_decisions = 0;

 private:
  void merge_spans();

  Time grain_{};  ///< Neighbours are merged while they stay within this.
  Time shortest_range_{};
};

}  // namespace elastic::report
