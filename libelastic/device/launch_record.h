#pragma once

#include <cstddef>
#include <cstdint>

namespace elastic::device {

struct Extent {
  std::uint32_t x = 1, y = 1, z = 1;

  constexpr std::uint64_t size() const { return std::uint64_t{x} * y * z; }
  bool operator==(const Extent&) const = default;
};

/// For any n below 2^32 - 1, n / divisor is the high half of (n + 1) * reciprocal_of(divisor).
constexpr std::uint64_t reciprocal_of(std::uint32_t divisor) { return ~std::uint64_t{0} / divisor; }

/// A launch covers at most this many logical blocks, so that the device counts in 32 bits. Larger grids take several.
inline constexpr std::uint64_t kMaxWindow = std::uint64_t{1} << 30;

/// The one parameter that a rewritten kernel has after the original's.
///
/// The launch runs a window of the logical grid, x fastest. Its i-th block (or cluster) has n = first_column + i,
/// row = first_row + n / grid.x, and the ids (n % grid.x, row % grid.y, row / grid.y).
struct LaunchRecord {
  std::uint64_t grid_x_reciprocal;
  std::uint64_t grid_y_reciprocal;
  Extent grid;  ///< In clusters; without clusters that is in blocks.
  std::uint32_t first_column;
  std::uint32_t first_row;
  std::uint32_t count;

  // Loop mode.
  std::uint64_t job;                   ///< Device address of a Job.
  std::uint64_t shares;                ///< Device address of a ShareTable.
  std::uint32_t occupancy;             ///< Workers that fill an SM, 1 to kMaxBlocksPerSm.
  std::uint32_t units;                 ///< What tickets count: logical blocks, or groups of `unit_blocks`.
  std::uint32_t seeded;                ///< Worker w below this starts on unit w without asking. At most `units`.
  std::uint32_t max_ticket;            ///< Units in a ticket, at most.
  std::uint32_t ticket_cycles;         ///< A ticket doubles while it takes under half of this, and halves above it.
  std::uint32_t tail_shift;            ///< A ticket takes at most the units left >> this, so that workers end together.
  std::uint32_t control_offset;        ///< Of the control words in dynamic shared memory; a multiple of 16.
  std::uint32_t dynamic_shared_bytes;  ///< What the program asked for.
  std::uint32_t serial;                ///< By which helpers know the launch; 0 if it takes none.
  std::uint32_t helps;                 ///< 1 in a grid of helpers, else 0.

  // Loop mode with resized blocks, which are one-dimensional.
  std::uint64_t block_x_reciprocal;
  std::uint64_t block_y_reciprocal;
  std::uint64_t block_threads_reciprocal;
  Extent block;  ///< The logical block.
  std::uint32_t block_threads;
  std::uint32_t unit_blocks;  ///< Logical blocks in a unit; the last unit may have fewer.
};

/// Programs have this much of the record compiled in, as elastic::Blocks, so it never changes.
inline constexpr std::size_t kPublicRecordBytes = offsetof(LaunchRecord, block_x_reciprocal);

/// Which logical blocks a launch runs.
struct Window {
  Extent grid;
  std::uint64_t first = 0;
  std::uint32_t count = 0;
};

/// Who runs them in loop mode.
struct Workers {
  std::uint64_t job = 0;
  std::uint64_t shares = 0;
  std::uint32_t launched = 1;  ///< The physical grid.
  std::uint32_t expected = 1;  ///< How many of them the share should keep.
  std::uint32_t occupancy = 1;
  std::uint32_t dynamic_shared_bytes = 0;
  Extent block;                       ///< The logical block.
  std::uint32_t resized_threads = 0;  ///< The physical block, if it is resized.
  std::uint32_t max_ticket = 32;
  bool alone_on_sm = false;  ///< No other worker of the launch fills the gap while this one claims.
  std::uint32_t serial = 0;
};

LaunchRecord slice_record(const Window& window);
LaunchRecord loop_record(const Window& window, const Workers& workers);
/// For a grid of any size that joins this launch, if it is running, and otherwise does nothing.
LaunchRecord helpers_record(LaunchRecord launch, std::uint64_t shares, std::uint32_t all_workers);

/// The dynamic shared memory of a loop launch: the program's, then the control words.
std::uint32_t loop_shared_bytes(std::uint32_t dynamic_shared_bytes);

/// Logical blocks in a unit: enough to give every physical thread work. It is 1 unless blocks are resized.
std::uint32_t blocks_per_unit(Extent block, std::uint32_t resized_threads);

}  // namespace elastic::device
