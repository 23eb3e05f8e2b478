#pragma once

#include <cuda.h>

#include <cstdint>
#include <optional>

#include "launch/gate/call.h"
#include "launch/gate/checkpoints.h"
#include "launch/workspace/workspace.h"
#include "plan/assignment.h"
#include "registry/kernel.h"
#include "support/mode.h"

namespace elastic::launch {

/// A call that may run elastic, and how much of the GPU it is to take.
struct Order {
  const Call& call;
  const Conditions& conditions;
  registry::Kernel& kernel;
  plan::Assignment assignment;
  std::uint32_t table = Workspace::kWholeTable;
  std::optional<std::uint32_t> probe;  ///< The index of the stream's, if helpers may join the launch.

  bool fixed = false;               ///< Rewrite it however small it is.
  std::uint32_t workers = 0;        ///< With `fixed`; 0 for the share's.
  std::uint32_t block_threads = 0;  ///< For a form with resized blocks; 0 for rewrite::kResizedThreads.

  bool is_sized = false;           ///< The program chose the size, which is a limit.
  bool may_copy_constants = true;  ///< Nothing can come between the copy and the launch.
  Checkpoints checkpoints;         ///< To go between its slices.

  const driver::Gpu& gpu() const { return kernel.context->gpu; }
  Workspace& workspace() const { return *kernel.context->workspace; }
  bool is_long() const { return kernel.time_of(call.shape) >= registry::kLongLaunch; }
  bool has_range() const { return is_sized && assignment.share.sms != gpu().sms; }
  bool is_below_one_seat(std::uint32_t occupancy) const {
    return is_sized && !has_range() && assignment.share.of_each * occupancy < device::kWholeSm;
  }
  std::uint32_t seats(std::uint32_t occupancy) const {
    const device::Share share = assignment.share;
    if (is_below_one_seat(occupancy)) return std::max(1U, share.sms * share.of_each * occupancy / device::kWholeSm);
    return share.sms * device::seats_for(share.of_each, occupancy);
  }
};

/// With Mode::native nothing was queued, and the program's own launch is still to be made.
struct Outcome {
  Mode mode = Mode::native;
  Reason reason = Reason::none;
  CUresult status = CUDA_SUCCESS;

  static Outcome declined(Reason reason, CUresult status = CUDA_SUCCESS) { return {Mode::native, reason, status}; }
};

}  // namespace elastic::launch
