#pragma once

#include <cstdint>

#include "device/job.h"

namespace elastic::rewrite {

/// What a worker keeps in shared memory, so that it takes no registers from the body.
/// Each group is read or written by one instruction, in this order.
struct ControlWords {
  // The run, which the leader writes between two barriers: the part of a ticket that lies in one row of the grid, or
  // with resized blocks the whole ticket. It is empty when the worker must leave.
  alignas(16) std::uint32_t begin;  ///< Counts along the row, or with resized blocks the ticket's threads.
  std::uint32_t end;
  std::uint32_t y;  ///< With resized blocks, the ticket's first block in the window.
  std::uint32_t z;

  // The leader's own.
  alignas(16) std::uint32_t size;  ///< Of a ticket, in units, before the cap near the end.
  std::uint32_t clock;             ///< At the last claim.
  std::uint32_t stride;            ///< Units that all workers claimed between this one's last two claims.
  std::uint32_t crowded;

  alignas(8) std::uint32_t next_unit;  ///< The rest of the ticket, after the run.
  std::uint32_t end_unit;
  std::uint32_t seat;  ///< The SM's offset in tables of words. A preempted block may move, so %smid is read once.
};
static_assert(sizeof(ControlWords) <= device::kControlBytes);

}  // namespace elastic::rewrite
