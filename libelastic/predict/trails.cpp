#include "predict/trails.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace elastic::predict {
namespace {

/// Prefetchers do not cross one.
constexpr std::uint64_t kPageBytes = 4096;
/// They do follow the few streams of a short loop.
constexpr int kPrefetchedPasses = 2;

std::uint64_t distance(std::uint64_t a, std::uint64_t b) { return a > b ? a - b : b - a; }

void count_scattered(const Access& access, double span, double visits, Counts& counts) {
  (access.role == ptx::Role::load ? counts.gathers : counts.scatters) += visits;
  // A copy may have no size.
  counts.span_bits += visits * std::log2(std::max(span + access.bytes, 1.0));
}

}  // namespace

bool Trails::count(const void* step, const Access& access, const Visits& visits, Counts& counts) {
  if (access.space != ptx::Space::global && access.space != ptx::Space::generic) return false;
  const double times = visits.by_threads();
  if (access.address.certainty == Certainty::unknown) {
    // As along the row of a sparse matrix.
    const bool follows =
        std::exchange(origin_by_array_[access.address.array], access.address.origin) == access.address.origin;
    if (follows && access.role != ptx::Role::atomic) return false;
    count_scattered(access, access.address.spread, times, counts);
    return access.role == ptx::Role::load;
  }

  const auto first = std::ranges::find_if(visits.threads, [](double each) { return each != 0; });
  if (first == visits.threads.end()) return false;
  const std::size_t thread = first - visits.threads.begin();
  const std::uint64_t address = access.address.numbers[thread] + access.offset;
  Trail& trail = by_step_[step];
  if (const std::uint64_t stride = distance(address, trail.address); trail.passes++ != 0 && stride != 0) {
    trail.stride = trail.stride == 0 ? stride : std::min(trail.stride, stride);
  }
  trail.address = address;

  const std::uint64_t last = std::exchange(last_by_array_[access.address.array], address);
  if (distance(address, last) < kLineBytes || (trail.stride != 0 && trail.stride < kLineBytes)) return false;
  const bool has_neighbour = (thread + 1) % kLanes != 0 && visits.threads[thread + 1] != 0;
  if (has_neighbour && distance(access.address.numbers[thread], access.address.numbers[thread + 1]) >= kLineBytes) {
    if (access.role == ptx::Role::load) {
      counts.lone_loads += times;
    } else {
      count_scattered(access, kUnbounded, times, counts);
    }
  } else if (trail.stride >= kPageBytes && trail.passes > kPrefetchedPasses && *first > kPrefetchedPasses) {
    counts.leaps += times;
  }
  return false;
}

}  // namespace elastic::predict
