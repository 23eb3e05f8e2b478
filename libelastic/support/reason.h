#pragma once

#include <cstdint>
#include <string_view>

namespace elastic {

/// Why a kernel lacks a mode, or why a launch ran as the program made it.
enum class Reason : std::uint8_t {
  none,

  // The kernel's code.
  no_ptx,
  unreadable_ptx,
  unreadable_code,
  unknown_instruction,
  unknown_callee,
  launches_kernels,
  cooperative,
  dependent_launch,
  communicates,
  may_wait,
  function_pointer,
  no_parameter_room,
  unreachable_state,
  asserts,
  calls_driver,
  no_registers,
  divergent_exit,
  needs_thread_exit,
  clusters,
  recurses,
  spills_to_shared_memory,
  own_loop,

  // Preparing it.
  not_ready,
  exiting,
  compiler_failed,
  rounding,
  load_failed,
  needs_more_stack,

  // This launch.
  alone,
  measured_best,
  outranked,
  captured,
  green_context,
  small_grid,
  too_short,
  launch_shape,
  launch_refused,
  constants_not_copied,
  needs_copied_constants,
  launch_arguments,
  more_resident,
  launch_attribute,
  no_memory,
  shared_stream,
  newer_driver_call,
  beside_waiting,
  needs_more_room,
  may_need_whole_gpu,
  no_partition,
  outlasts_rivals,
  rule,
  only_linked,
  too_many_shares,
  too_many_helpers,
  too_large_to_resize,

  // Its graph.
  graph_content,
  graph_changed,
  graph_refused,
  graph_slices,
  graph_share,
};

std::string_view message_of(Reason reason);

}  // namespace elastic
