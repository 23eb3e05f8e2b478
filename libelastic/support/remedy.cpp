#include "support/remedy.h"

#include "support/text.h"

namespace elastic {
namespace {

std::string_view advice_for(Reason reason) {
  switch (reason) {
    case Reason::none:
    case Reason::no_ptx:
    case Reason::unreadable_code:
    case Reason::calls_driver:
    case Reason::needs_copied_constants:
    case Reason::no_registers: return "";
    case Reason::unreadable_ptx:
    case Reason::unknown_instruction:
      return "A later libelastic may know this code; or build it with an earlier toolkit.";
    case Reason::unknown_callee: return "Keep the PTX of every source file and library that it calls into.";
    case Reason::launches_kernels: return "Launch its child kernels from the host.";
    case Reason::cooperative: return "Split it into ordinary launches at its grid barriers.";
    case Reason::dependent_launch: return "Launch it without programmatic dependencies.";
    case Reason::communicates: return "Nothing: communication kernels must run as they are.";
    case Reason::may_wait:
    case Reason::may_need_whole_gpu:
      return "If it never waits for another block or launch, give it a rule with mode = \"partition\".";
    case Reason::function_pointer: return "Call its functions directly, or through a template.";
    case Reason::no_parameter_room: return "Pass its largest parameters by pointer.";
    case Reason::unreachable_state: return "Pass the textures, surfaces or variables that it names as parameters.";
    case Reason::asserts: return "Build it with -DNDEBUG.";
    case Reason::divergent_exit:
    case Reason::graph_slices:
      return "For loop mode, let every thread reach each barrier: guard the work with `if`, not with an early return.";
    case Reason::needs_thread_exit:
    case Reason::spills_to_shared_memory:
    case Reason::recurses: return "Nothing is needed: slices serve it.";
    case Reason::clusters: return "Launch it without clusters, or with clusters of two blocks.";
    case Reason::own_loop: return "Nothing is needed: it is elastic as written.";
    case Reason::not_ready: return "Run `elastic prepare` on the program, so that its kernels come from the cache.";
    case Reason::exiting: return "Prepare it earlier.";
    case Reason::rounding:
      return "Set CUDA_HOME to the toolkit that built it. Or leave the compiler no choice: write its fused operations "
             "as fma(), and build it with -fmad=false.";
    case Reason::more_resident: return "Nothing is needed: it can have a partition of the SMs.";
    case Reason::launch_refused:
    case Reason::constants_not_copied:
    case Reason::compiler_failed:
    case Reason::load_failed: return "Run `elastic doctor`, and see ELASTIC_LOG=info for the cause.";
    case Reason::needs_more_stack: return "Raise cudaLimitStackSize before its first launch.";
    case Reason::alone: return "Launch independent work in a second stream: one stream has nothing to share.";
    case Reason::measured_best:
      return "Nothing is needed: it takes the room that other streams leave. Streams gain when their kernels have "
             "different bottlenecks, and compete for a second or more.";
    case Reason::outranked: return "Give the streams one priority, if neither is urgent.";
    case Reason::captured: return "Nothing is needed: the graph's replays are counted apart.";
    case Reason::green_context: return "Launch it in an ordinary stream, to let the library divide the SMs.";
    case Reason::small_grid: return "Nothing is needed: it leaves room for other streams as it is.";
    case Reason::too_short: return "Give each launch at least 20 us of work.";
    case Reason::launch_shape: return "Use smaller blocks, or a little less shared memory.";
    case Reason::launch_arguments: return "Pass the arguments that the kernel declares.";
    case Reason::launch_attribute: return "Launch it without that attribute.";
    case Reason::no_memory: return "Leave more device memory free, and reuse streams.";
    case Reason::shared_stream: return "Give each thread a stream of its own, created with cudaStreamNonBlocking.";
    case Reason::newer_driver_call: return "Update the library.";
    case Reason::beside_waiting:
    case Reason::needs_more_room:
      return "ELASTIC_LOG=info names the work that may wait. If it is a kernel that never does, give it a rule with "
             "mode = \"partition\".";
    case Reason::no_partition:
      return "Nothing is needed if this is rare. Otherwise see ELASTIC_LOG=info for the cause.";
    case Reason::outlasts_rivals: return "Queue less than 20 ms of work ahead of the other streams.";
    case Reason::rule: return "Check ELASTIC_POLICY, ELASTIC_MODE and the rules of the settings file.";
    case Reason::only_linked: return "Preload the library, or give the stream a weight or a class.";
    case Reason::too_many_shares:
    case Reason::too_many_helpers: return "Use fewer different sizes, and resize less often.";
    case Reason::too_large_to_resize: return "Split it into launches of at most 2^30 blocks.";
    case Reason::graph_content:
    case Reason::graph_refused:
    case Reason::graph_share: return "Launch its long kernels outside the graph.";
    case Reason::graph_changed: return "Update the graph less often.";
  }
  return "";
}

}  // namespace

std::string remedy_for(Reason reason, std::uint32_t architecture, bool can_be_confined) {
  if (can_be_confined && (reason == Reason::may_wait || reason == Reason::unknown_instruction))
    return "Nothing is needed: it can have a partition of the SMs.";
  const std::string_view advice = advice_for(reason);
  if (reason == Reason::none || !advice.empty()) return std::string(advice);
  if (can_be_confined) {
    return "It has no PTX, and its machine code cannot be patched. Nothing is needed: while its stream competes "
           "with another, it can have a partition of the SMs.";
  }
  return concat(
      "If it is yours, keep its PTX with nvcc -arch=sm_", architecture, " or CMAKE_CUDA_ARCHITECTURES=", architecture,
      ". Otherwise, if it never waits for another block or launch, give it a rule with mode = \"partition\".");
}

}  // namespace elastic
