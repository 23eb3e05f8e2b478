#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "predict/accesses.h"
#include "predict/budget.h"
#include "predict/launch_values.h"
#include "predict/registers.h"
#include "predict/routines.h"
#include "predict/trails.h"
#include "predict/trips.h"

// Follows the sampled threads through a kernel without its data. Integers are evaluated, a branch on data goes both
// ways, and a loop is followed for its first trips, one in the middle and its last.
namespace elastic::predict {

/// What the calls of one walk share, and what it finds. Counts are those of the sampled threads.
struct Walk {
  Routines& routines;
  const LaunchValues& launch;
  ptx::Group warp;

  Counts counts;
  Footprint footprint;
  Trails trails;
  std::uint64_t origins = 0;
  Chain after_loops;           ///< A CPU cannot look past a long loop, so nothing later starts before this.
  double working_threads = 0;  ///< The most that passed an access to memory.
  Depth issued;                ///< Blocks are issued in order, so nothing later starts before this.
  Depth finished;              ///< Of the deepest result.
  std::set<const ptx::Step*> assumed_loops;

  /// Once it is spent, nothing is evaluated, loops take one pass and callees count as when they were last followed.
  Budget budget;
  std::vector<const Routine*> callers;
  std::size_t running_loops = 0;  ///< In all of the callers.
  std::map<const Routine*, Counts> counts_per_call;

  bool is_spent() const { return budget.is_spent(); }
};

/// One call of a function.
class Call {
 public:
  Call(Walk& walk, const Routine& routine)
      : walk_(walk), routine_(routine), registers_(routine.body.registers, walk.budget) {}

  void run(const Visits& visits);

 private:
  struct Loop {
    Index start;
    Index end;
    LoopExits exits;
    bool is_closed = false;    ///< The pass stands for many trips, none of which leaves.
    bool has_barrier = false;  ///< On a CPU it then lies outside the loop over threads.
  };

  struct Written {
    Index reg;
    Estimate estimate;
  };

  // walk_blocks.cpp
  void run_range(Index start, Index end);
  void run_block(Index position, const Visits& visits);
  Estimate predicate_of(Index block, const ptx::Step& step, const Visits& visits) const;
  void branch(Index position, const ptx::Step& step, const Visits& visits);
  void send(Index from, Index to, const Visits& visits);
  Visits take(Index position);

  // walk_loops.cpp
  void run_loop(Index start, const Visits& entering);
  Visits run_trip(Loop& loop, const Visits& visits);
  void run_many_trips(Loop& loop, const Visits& visits, double most_trips);
  void run_middle_trips(Loop& loop, std::span<const Index> written, const Visits& visits, double most_trips,
                        double mean_trips);
  Visits run_remaining_trips(Loop& loop, const Forecast& forecast, std::span<const Index> written,
                             std::span<const Registers::Snapshot, 3> seen, const Visits& going_on);

  // walk_steps.cpp
  void run_step(const ptx::Step& step, const Visits& visits);
  Estimate estimate_of(const ptx::Step& step, std::size_t place) const;
  Estimate estimate_of(const ptx::Value* value, const ptx::Operand& operand) const;
  Estimate compute(const ptx::Step& step) const;
  std::optional<Written> across_lanes(const ptx::Step& step, const Visits& visits) const;
  void pass_parameter(const ptx::Step& step, const Visits& visits, const Depth& depth);
  void count_serially(const ptx::Step& step, const Estimate& result, const Visits& visits, Depth& depth);
  Estimate call(const ptx::Step& step, const Visits& visits, Depth& depth);

  // walk_memory.cpp
  Estimate access_memory(const ptx::Step& step, const Visits& visits, Depth& depth);
  std::optional<Access> access_of(const ptx::Step& step, const Visits& visits) const;
  std::uint32_t copied_bytes(const ptx::Step& step, const Visits& visits, std::uint64_t most) const;
  std::uint32_t texel_bytes(const ptx::Step& step) const;
  std::optional<Access> fragment_access(const ptx::Step& step, std::size_t place, Access start) const;
  Estimate texel_address(const ptx::Step& step, std::size_t place, const Access& image) const;

  Walk& walk_;
  const Routine& routine_;
  Registers registers_;
  Depth started_;                    ///< The latest start of any step so far.
  std::map<Index, Visits> waiting_;  ///< By position.
  std::vector<ByWarp> last_warps_;   ///< By position.
  std::vector<Loop*> loops_;         ///< Those that are running, the innermost last.
};

/// The visits in which a predicate has this value. Data gives either value half the time, and if it `diverges`, a warp
/// has both.
Visits visits_where(const Visits& visits, const Estimate& predicate, bool value, bool diverges, double chance = 0.5);

}  // namespace elastic::predict
