#include "device/launch_record.h"

#include <algorithm>
#include <bit>

#include "device/job.h"

namespace elastic::device {
namespace {

// A claim stalls its worker for about a thousand cycles, and a worker shrinks only between tickets.
constexpr std::uint32_t kTicketCycles = 131072;

// Shared memory is granted in 128-byte steps, so a program can overrun its own a little and never notice.
constexpr std::uint32_t kOverrunBytes = 112;

std::uint32_t tail_shift_for(std::uint32_t workers) { return std::min<std::uint32_t>(std::bit_width(workers), 31); }

}  // namespace

LaunchRecord slice_record(const Window& window) {
  LaunchRecord record{};
  record.grid_x_reciprocal = reciprocal_of(window.grid.x);
  record.grid_y_reciprocal = reciprocal_of(window.grid.y);
  record.grid = window.grid;
  record.first_column = static_cast<std::uint32_t>(window.first % window.grid.x);
  record.first_row = static_cast<std::uint32_t>(window.first / window.grid.x);
  record.count = window.count;
  return record;
}

LaunchRecord loop_record(const Window& window, const Workers& workers) {
  LaunchRecord record = slice_record(window);
  record.unit_blocks = blocks_per_unit(workers.block, workers.resized_threads);
  record.job = workers.job;
  record.shares = workers.shares;
  record.occupancy = std::clamp(workers.occupancy, 1U, kMaxBlocksPerSm);
  record.units = (window.count + record.unit_blocks - 1) / record.unit_blocks;
  // Surplus workers must be free to leave at once, so a launch that has any seeds none.
  record.seeded = workers.launched <= workers.expected ? std::min(workers.launched, record.units) : 0;
  const std::uint32_t stretch = workers.alone_on_sm ? 4 : 1;
  record.max_ticket = stretch * workers.max_ticket;
  record.ticket_cycles = stretch * kTicketCycles;
  record.tail_shift = tail_shift_for(std::min(workers.expected, workers.launched));
  record.control_offset = loop_shared_bytes(workers.dynamic_shared_bytes) - kControlBytes;
  record.dynamic_shared_bytes = workers.dynamic_shared_bytes;
  record.serial = workers.serial;
  if (workers.resized_threads != 0) {
    record.block = workers.block;
    record.block_threads = static_cast<std::uint32_t>(workers.block.size());
    record.block_x_reciprocal = reciprocal_of(record.block.x);
    record.block_y_reciprocal = reciprocal_of(record.block.y);
    record.block_threads_reciprocal = reciprocal_of(record.block_threads);
  }
  return record;
}

LaunchRecord helpers_record(LaunchRecord launch, std::uint64_t shares, std::uint32_t all_workers) {
  launch.helps = 1;
  launch.shares = shares;
  launch.tail_shift = tail_shift_for(all_workers);
  return launch;
}

std::uint32_t loop_shared_bytes(std::uint32_t dynamic_shared_bytes) {
  return ((dynamic_shared_bytes + 15) & ~15U) + kOverrunBytes + kControlBytes;
}

std::uint32_t blocks_per_unit(Extent block, std::uint32_t resized_threads) {
  return std::max<std::uint32_t>(1, resized_threads / block.size());
}

}  // namespace elastic::device
