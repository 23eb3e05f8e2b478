#include "predict/accesses.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace elastic::predict {
namespace {

using ptx::Role;
using ptx::Space;

constexpr double kLargestTableBytes = 1 << 20;
constexpr std::uint64_t kBankBytes = 4;
constexpr std::uint64_t kBanks = 32;
/// The fullest bank, on average, when 32 threads each pick one at random.
constexpr double kRandomBankConflicts = 3.5;

/// The outermost sampled blocks lie a ninth of the grid from its ends.
constexpr double kUnsampledEnds = (kSampledWarps + 1.0) / (kSampledWarps - 1);

/// The addresses of one warp's threads that take part.
struct WarpAddresses {
  std::array<std::uint64_t, kLanes> storage{};
  std::size_t count = 0;
  double visits = 0;  ///< By its threads.

  std::span<const std::uint64_t> all() const { return std::span(storage).first(count); }

  /// One for each piece of memory of that size, as the piece's number.
  WarpAddresses pieces(std::uint64_t bytes) const {
    WarpAddresses distinct = *this;
    const std::span<std::uint64_t> numbers = std::span(distinct.storage).first(count);
    for (std::uint64_t& number : numbers) number /= bytes;
    std::ranges::sort(numbers);
    distinct.count = std::unique(numbers.begin(), numbers.end()) - numbers.begin();
    return distinct;
  }

  /// A stride may break a few times, as at the end of a row.
  bool has_stride() const {
    std::size_t breaks = 0;
    for (std::size_t lane = 2; lane < count; ++lane) {
      if (storage[lane] - storage[lane - 1] != storage[lane - 1] - storage[lane - 2]) ++breaks;
    }
    return 2 * breaks < count;
  }
};

WarpAddresses addresses_of(const Access& access, const Visits& visits, std::size_t warp) {
  WarpAddresses addresses;
  for (std::size_t thread = warp * kLanes; thread < (warp + 1) * kLanes; ++thread) {
    if (visits.threads[thread] == 0) continue;
    addresses.storage[addresses.count++] = access.address.numbers[thread] + access.offset;
    addresses.visits += visits.threads[thread];
  }
  return addresses;
}

double shared_passes(const Access& access, const WarpAddresses& addresses) {
  if (access.address.certainty == Certainty::unknown) return kRandomBankConflicts;
  // Atomics on one word take turns, where loads share it.
  const WarpAddresses words = addresses.pieces(kBankBytes);
  std::array<double, kBanks> by_bank{};
  for (const std::uint64_t word : words.all()) ++by_bank[word % kBanks];
  return std::ranges::max(by_bank) * (access.role == Role::atomic ? 1.0 * addresses.count / words.count : 1);
}

std::uint64_t sectors_for(std::uint64_t bytes) { return (bytes + kSectorBytes - 1) / kSectorBytes; }

void count_global(const Access& access, const WarpAddresses& addresses, double warp_visits, Counts& counts) {
  const double bytes = addresses.visits * access.bytes;
  if (access.role != Role::store) counts.loaded_bytes += bytes;
  if (access.role != Role::load) counts.stored_bytes += bytes;
  if (access.role == Role::atomic) counts.atomics += addresses.visits;

  // The hardware interleaves the threads' local memory.
  if (access.space == Space::local) {
    counts.contiguous_accesses += addresses.visits;
    counts.sector_bytes += bytes;
    return;
  }
  // Only a bulk copy needs more than one.
  const std::uint64_t sectors_each = std::max<std::uint64_t>(1, sectors_for(access.bytes));
  const double most_sectors = addresses.visits * sectors_each;
  if (access.address.certainty == Certainty::unknown) {
    counts.scattered_accesses += addresses.visits;
    const double reach = access.address.spread + access.bytes;
    if (reach <= kLargestTableBytes) counts.table_accesses += addresses.visits;
    counts.sector_bytes += std::min(warp_visits * std::ceil(reach / kSectorBytes), most_sectors) * kSectorBytes;
    return;
  }
  const std::size_t distinct = addresses.pieces(1).count;
  const std::size_t sectors = addresses.pieces(kSectorBytes).count * sectors_each;
  counts.sector_bytes += std::min(warp_visits * sectors, most_sectors) * kSectorBytes;
  if (access.role == Role::atomic)
    counts.atomic_collisions += addresses.visits * (1 - 1.0 * distinct / addresses.count);

  // One sector more than a dense run fills allows for a misaligned start.
  const bool is_dense = sectors <= sectors_for(addresses.count * access.bytes) + 1;
  double& of_its_kind = distinct == 1            ? counts.broadcast_accesses
                        : is_dense               ? counts.contiguous_accesses
                        : addresses.has_stride() ? counts.strided_accesses
                                                 : counts.scattered_accesses;
  of_its_kind += addresses.visits;
}

}  // namespace

void count_access(const Access& access, const Visits& visits, Counts& counts) {
  if (access.space == Space::constant || access.space == Space::parameter) return;
  for (std::size_t warp = 0; warp < kSampledWarps; ++warp) {
    const WarpAddresses addresses = addresses_of(access, visits, warp);
    if (addresses.count == 0) continue;
    if (access.space == Space::shared) {
      counts.shared_accesses += addresses.visits;
      counts.shared_passes += visits.warps[warp] * shared_passes(access, addresses);
    } else {
      count_global(access, addresses, visits.warps[warp], counts);
    }
  }
}

void Footprint::add(const Access& access, const Visits& visits) {
  if (access.space != Space::global && access.space != Space::generic) return;
  Range& range = ranges_[{access.address.array, access.role != Role::load}];
  range.bytes += visits.by_threads() * access.bytes;
  range.is_assumed |= access.address.certainty == Certainty::assumed;
  if (!access.address.is_exact()) {
    range.spread = std::max(range.spread, access.address.spread + access.bytes);
    return;
  }
  for (std::size_t thread = 0; thread < kSampledThreads; ++thread) {
    const std::uint64_t address = access.address.numbers[thread] + access.offset;
    range.computed.include(address, access.bytes);
    if (visits.threads[thread] == 0) continue;
    range.touched.include(address, access.bytes);
    range.warps.set(thread / kLanes);
  }
}

void Footprint::Ends::include(std::uint64_t address, std::uint32_t bytes) {
  first = std::min(first, address);
  last = std::max(last, address + bytes);
}

double Footprint::Range::span() const { return spread + kUnsampledEnds * touched.distance(); }

// Each sampled warp is of another block, so a few of them show only a part of the array.
double Footprint::Range::distinct_bytes(double scale) const {
  return std::min(scale * bytes, warps.all() ? span() : spread + kUnsampledEnds * computed.distance());
}

double Footprint::bytes(double scale) const {
  double total = 0;
  for (const auto& [array, range] : ranges_) total += range.distinct_bytes(scale);
  return total;
}

double Footprint::transfer_bytes(double scale) const {
  double total = 0;
  for (const auto& [array, range] : ranges_) {
    const double touched = range.distinct_bytes(scale);
    const bool has_known_ends = range.spread < kUnbounded && !range.is_assumed;
    total += has_known_ends ? std::max({touched, range.spread, range.span() / kUnsampledEnds}) : touched;
  }
  return total;
}

}  // namespace elastic::predict
