#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace elastic::device {

/// Tables are indexed by `%smid` modulo this. Ids may have gaps, so every entry is filled.
inline constexpr std::uint32_t kSmIds = 256;
inline constexpr std::uint32_t kMaxBlocksPerSm = 32;

/// Shares count in 256ths of an SM.
inline constexpr std::uint32_t kShareBits = 8;
inline constexpr std::uint32_t kWholeSm = 1U << kShareBits;

/// How many workers a share allows on one SM, for a kernel of which `occupancy` blocks fill it.
constexpr std::uint32_t seats_for(std::uint32_t share, std::uint32_t occupancy) {
  return share == 0 ? 0 : std::max(1U, share * occupancy >> kShareBits);
}

/// A stream's share of each SM. The host rewrites it under running kernels; any mix of old and new words is safe.
struct ShareTable {
  std::array<std::uint32_t, kSmIds> share;
  /// By occupancy: how many workers stay, wherever they landed, so that a crowded GPU cannot leave a launch just a few.
  std::array<std::uint32_t, kMaxBlocksPerSm + 1> fewest_workers;
};

/// The same fraction of each SM in a range, and nothing of the others.
struct Share {
  std::uint16_t first_sm = 0;
  std::uint16_t sms = 0;
  std::uint16_t of_each = 0;

  bool operator==(const Share&) const = default;
};

constexpr Share whole_gpu(std::uint32_t gpu_sms) { return {0, static_cast<std::uint16_t>(gpu_sms), kWholeSm}; }

/// A range that ends with the GPU's last SM also takes every higher id.
ShareTable make_table(Share share, std::uint32_t gpu_sms);

/// This many seats in all, spread evenly over the GPU.
ShareTable spread_seats(std::uint32_t seats, std::uint32_t occupancy, std::uint32_t gpu_sms);

/// Sets `fewest_workers` to half of the seats. With all of them, misplaced workers of two streams would keep each
/// other's seats from one launch to the next, for good.
void set_fewest_workers(ShareTable& table, std::uint32_t gpu_sms);

}  // namespace elastic::device
