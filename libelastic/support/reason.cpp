#include "support/reason.h"

namespace elastic {

std::string_view message_of(Reason reason) {
  switch (reason) {
    case Reason::none: return "";
    case Reason::no_ptx: return "has no PTX for the code that this GPU runs";
    case Reason::unreadable_ptx: return "its PTX could not be read";
    case Reason::unreadable_code: return "has no PTX, and its machine code could not be read";
    case Reason::unknown_instruction: return "holds an instruction that the analysis does not know";
    case Reason::unknown_callee: return "calls a function whose PTX is missing";
    case Reason::launches_kernels: return "launches kernels";
    case Reason::cooperative: return "is cooperative: its blocks must all be resident";
    case Reason::dependent_launch: return "uses programmatic dependent launch";
    case Reason::communicates: return "belongs to NCCL or NVSHMEM";
    case Reason::may_wait: return "may wait for another block";
    case Reason::function_pointer: return "calls or takes a function pointer";
    case Reason::no_parameter_room: return "has no room for one more parameter";
    case Reason::unreachable_state: return "uses module state that a rewritten kernel cannot reach";
    case Reason::asserts: return "has an assertion, whose message would name another block";
    case Reason::calls_driver: return "has no PTX, and calls a function of the driver's";
    case Reason::no_registers: return "has no PTX, and its machine code leaves no registers for a block's ids";
    case Reason::divergent_exit: return "some threads may return before a barrier, shuffle or vote that others reach";
    case Reason::needs_thread_exit: return "holds block state that only a real thread exit releases";
    case Reason::clusters: return "uses clusters";
    case Reason::recurses: return "calls a recursive function";
    case Reason::spills_to_shared_memory: return "spills registers to shared memory";
    case Reason::own_loop: return "is written as a loop over logical blocks";
    case Reason::not_ready: return "was launched before its rewritten form was loaded";
    case Reason::exiting: return "cannot be prepared while the program exits";
    case Reason::compiler_failed: return "its rewritten form could not be compiled";
    case Reason::rounding: return "its rewritten form might round its results otherwise";
    case Reason::load_failed: return "its rewritten form could not be loaded";
    case Reason::needs_more_stack: return "its rewritten form needs more stack than is reserved";
    case Reason::alone: return "its stream was alone";
    case Reason::measured_best: return "the best plan so far left its stream native";
    case Reason::outranked: return "a stream of higher priority must be able to get in";
    case Reason::captured: return "was captured into a graph";
    case Reason::green_context: return "the program launched it in a green context";
    case Reason::too_short: return "runs too briefly to gain";
    case Reason::small_grid: return "its grid is no larger than its share";
    case Reason::launch_shape: return "its grid, block or shared memory does not fit the rewritten form";
    case Reason::launch_refused: return "the driver refused the launch as the library made it";
    case Reason::constants_not_copied: return "its __constant__ variables could not be copied for its rewritten form";
    case Reason::needs_copied_constants:
      return "has no PTX, and its __constant__ variables can be copied for only one stream, outside graphs";
    case Reason::more_resident: return "its rewritten form would have more blocks resident than the original can";
    case Reason::launch_arguments: return "its arguments are missing, or not those that it takes";
    case Reason::launch_attribute: return "was launched with an attribute that only the original honours";
    case Reason::no_memory: return "device memory for its job could not be had";
    case Reason::beside_waiting:
      return "other work of the program's may wait, so nothing is sliced, confined or given priority";
    case Reason::needs_more_room: return "its rewritten form might not fit beside a kernel that may wait for it";
    case Reason::may_need_whole_gpu: return "its blocks fit the GPU at once, and may count on that";
    case Reason::no_partition: return "its partition had not been set up";
    case Reason::outlasts_rivals: return "was queued too far ahead of its rivals for a partition";
    case Reason::shared_stream: return "another thread was queueing work that is ordered with it";
    case Reason::newer_driver_call:
      return "the program can queue work by a driver function that is newer than the library";
    case Reason::rule: return "a setting keeps it native";
    case Reason::only_linked: return "the library is only linked, and its stream was not left to it";
    case Reason::too_many_shares: return "no share table is left for it";
    case Reason::too_many_helpers: return "the workers of too many earlier resizings are still running";
    case Reason::too_large_to_resize: return "has too many blocks to be resized";
    case Reason::graph_share: return "was replayed from a graph, which a stream's share does not hold";
    case Reason::graph_content: return "its graph has a node or a flag that a copy of the graph cannot have";
    case Reason::graph_changed: return "its graph was changed too often, or in a way that is not followed";
    case Reason::graph_refused: return "the driver refused the rewritten copy of its graph";
    case Reason::graph_slices: return "can only be sliced, which is not done in a graph";
  }
  return "";
}

}  // namespace elastic
