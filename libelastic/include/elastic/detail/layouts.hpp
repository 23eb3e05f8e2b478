// What a kernel and the library both read. Compiled kernels hold these offsets, so they never change.
#pragma once

#include <cstdint>

namespace elastic::detail {

/// The start of the library's launch record. The launch's i-th logical block has n = first_column + i,
/// row = first_row + n / grid_x, and the ids (n % grid_x, row % grid_y, row / grid_y).
struct Record {
  std::uint64_t grid_x_reciprocal;
  std::uint64_t grid_y_reciprocal;
  std::uint32_t grid_x, grid_y, grid_z;
  std::uint32_t first_column;
  std::uint32_t first_row;
  std::uint32_t count;  ///< 0 in a launch that the library did not make.
  std::uint64_t job;    ///< 0 if the workers share no state.
  std::uint64_t shares;
  std::uint32_t occupancy;
  std::uint32_t units;
  std::uint32_t seeded;
  std::uint32_t max_ticket;
  std::uint32_t ticket_cycles;
  std::uint32_t tail_shift;
  std::uint32_t for_rewritten_kernels[2];
  std::uint32_t serial;
  std::uint32_t helps;
};

inline constexpr std::uint32_t kSmIds = 256;
inline constexpr std::uint32_t kShareBits = 8;

// Byte offsets of 32-bit words in a job.
inline constexpr std::uint32_t kJobClaimed = 0;
inline constexpr std::uint32_t kJobRetired = 128;
inline constexpr std::uint32_t kJobLeft = 256;
inline constexpr std::uint32_t kJobOpen = 384;
inline constexpr std::uint32_t kJobHelpers = 388;
inline constexpr std::uint32_t kJobSeated = 512;  ///< By SM.

// And in a share table.
inline constexpr std::uint32_t kTableShare = 0;             ///< By SM.
inline constexpr std::uint32_t kTableFewestWorkers = 1024;  ///< By occupancy.

}  // namespace elastic::detail
