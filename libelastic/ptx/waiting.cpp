#include "ptx/waiting.h"

#include <algorithm>
#include <unordered_map>

#include "ptx/address_space.h"
#include "ptx/bounded_polls.h"
#include "ptx/steady_steps.h"
#include "ptx/swap_retry.h"
#include "ptx/written_arrays.h"

namespace elastic::ptx {
namespace {

/// Each is bounded, and so is their number.
constexpr int kMostProofs = 32;

bool polls(Traits of_read, Traits around_it) {
  return (of_read & trait::kPolls) != 0 || ((of_read & trait::kReadsGlobal) != 0 && (around_it & trait::kFence) != 0);
}

/// A barrier, even a warp's, makes the compiler load again, which may be a poll. So may a store that could
/// alias, or a copy to shared memory.
bool loads_again(Traits around, Reloads reloads) {
  return reloads == Reloads::always ||
         (around & (trait::kBarrier | trait::kWarpSync | trait::kWritesGlobal | trait::kAsyncCopy)) != 0;
}

bool may_poll(Traits traits, Reloads reloads) {
  return polls(traits, traits) || ((traits & trait::kReadsGlobal) != 0 && loads_again(traits, reloads));
}

/// Looks for a cycle of dependences from a poll's result to the control of that poll.
///
/// Any plain load may read what others write through another pointer. Most only fetch data or a bound, so that is
/// assumed just when the search is kept to steady steps: then the loop asks the same question again and again.
class WaitSearch {
 public:
  enum class Steps : std::uint8_t { all, steady };

  WaitSearch(const CallGraph& calls, const Body& body, const ControlFlow& flow, const WrittenArrays& written,
             const Loops& loops, Steps steps, Reloads reloads)
      : calls_(calls),
        body_(body),
        flow_(flow),
        written_(written),
        loop_of_(loops),
        steps_(steps),
        reloads_(reloads),
        nodes_(flow.nodes()) {}

  bool finds_wait() {
    const std::vector<bool> is_searched = steps_ == Steps::steady ? find_steady_steps(body_, flow_, loop_of_)
                                                                  : std::vector<bool>(body_.steps.size(), true);
    for (const Step& step : body_.steps) {
      if (Loop* loop = loop_around(step)) survey(step, *loop);
    }
    for (const Step& step : body_.steps) {
      const Loop* loop = loop_around(step);
      if (loop != nullptr && may_poll(loop->traits, reloads_) && is_searched[body_.index_of(step)])
        add_step(step, *loop);
    }
    if (probes_.empty() || has_hidden_exit_) return has_hidden_exit_;
    add_exits();
    edges_.insert(edges_.end(), flow_.dependences().begin(), flow_.dependences().end());
    const Components cycles = strong_components(Graph(nodes_, edges_));
    int proofs = 0;
    return std::ranges::any_of(probes_, [&](const auto& probe) {
      const auto& [node, poll] = probe;
      return cycles.is_cycle[cycles.of[node]] &&
             (++proofs > kMostProofs || !visits_each_address_once(body_, flow_, *poll));
    });
  }

 private:
  /// Within a loop, any write to a kind of memory may reach any read of it.
  struct Loop {
    Traits traits = 0;
    Index shared_memory = kNone;
    Index local_memory = kNone;
    Index global_memory = kNone;
    Index ends = kNone;  ///< Whether a thread leaves it.
  };

  Loop* loop_around(const Step& step) {
    const Index loop = loop_of_[flow_.block_of(step)];
    if (loop == kNone) return nullptr;
    const auto [entry, is_new] = loops_.try_emplace(loop);
    if (is_new) entry->second = {0, nodes_++, nodes_++, nodes_++, nodes_++};
    return &entry->second;
  }

  void survey(const Step& step, Loop& loop) {
    loop.traits |= calls_.traits_of(step);
    if (const auto retry = find_swap_retry(body_, flow_, step)) {
      retried_until_[&step] = retry->after;
      if (retry->reload != nullptr) retried_until_[retry->reload] = retry->after;
    }
  }

  void add_step(const Step& step, const Loop& loop) {
    const Role role = step.meaning.role;
    const Index node = nodes_++;
    edges_.push_back({flow_.control(flow_.block_of(step)), node});
    if (step.guard != kNone) edges_.push_back({step.guard, node});
    for (const Value& value : body_.reads(step)) {
      if (value.is_register()) edges_.push_back({value.reg(), node});
    }
    for (const Index reg : body_.writes(step)) edges_.push_back({node, reg});

    const Traits traits = calls_.traits_of(step);
    const bool is_access = role == Role::load || role == Role::store || role == Role::atomic;
    const Space space = is_access ? space_reached(body_, flow_, step) : Space::generic;
    if (space == Space::generic || space == Space::shared) add_memory(node, traits, loop.shared_memory);
    if (space == Space::generic || space == Space::local) add_memory(node, traits, loop.local_memory);
    if (space == Space::generic || space == Space::global) add_global_memory(step, node, loop);
    if (role == Role::call && (traits & trait::kExits) != 0 && polls(loop.traits, loop.traits)) has_hidden_exit_ = true;
  }

  void add_global_memory(const Step& step, Index node, const Loop& loop) {
    const Traits traits = calls_.traits_of(step);
    // Tickets take a loop forward, whatever else it writes.
    if (step.meaning.role == Role::atomic && ++tickets_tried_ <= kMostProofs &&
        takes_tickets(body_, flow_, written_, step))
      return;
    const bool may_alias = steps_ == Steps::steady && (traits & trait::kReadsGlobal) != 0;
    const bool sees_others = may_alias ? loads_again(loop.traits, reloads_)
                                       : (loop.traits & trait::kBarrier) != 0 && written_.are_read_by(step);
    if (polls(traits, loop.traits) || (sees_others && !step.is_own)) add_probe(step, node, loop);
    if (may_alias) edges_.push_back({loop.global_memory, node});
    if (step.meaning.role == Role::store || step.meaning.role == Role::call)
      edges_.push_back({node, loop.global_memory});
  }

  void add_memory(Index node, Traits traits, Index memory) {
    if ((traits & trait::kReadsScratch) != 0) edges_.push_back({memory, node});
    if ((traits & trait::kWritesScratch) != 0) edges_.push_back({node, memory});
  }

  /// A node whose only source is what repeats the poll, so that it lies on a cycle just if the poll waits.
  void add_probe(const Step& poll, Index node, const Loop& loop) {
    Index repeated = flow_.block_of(poll);
    // A retry counts as one read, which is repeated only if the code after it is.
    if (const auto retry = retried_until_.find(&poll); retry != retried_until_.end()) {
      if (flow_.loop_of(retry->second) != flow_.loop_of(repeated)) return;
      repeated = retry->second;
    }
    const Index probe = nodes_++;
    // Among all steps, the block's control stands for the inner loops too.
    const Index repeats = steps_ == Steps::steady ? loop.ends : flow_.control(repeated);
    edges_.insert(edges_.end(), {{repeats, probe}, {probe, node}});
    probes_.push_back({probe, &poll});
  }

  void add_exits() {
    for (Index block = 0; block < flow_.exit(); ++block) {
      const auto loop = loops_.find(loop_of_[block]);
      const auto is_outside = [&](Index next) { return next == flow_.exit() || loop_of_[next] != loop_of_[block]; };
      if (loop == loops_.end() || std::ranges::none_of(flow_.successors()[block], is_outside)) continue;
      edges_.insert(edges_.end(),
                    {{flow_.control(block), loop->second.ends}, {flow_.decision(block), loop->second.ends}});
    }
  }

  const CallGraph& calls_;
  const Body& body_;
  const ControlFlow& flow_;
  const WrittenArrays& written_;
  const Loops& loop_of_;
  Steps steps_;
  Reloads reloads_;
  Index nodes_;
  std::unordered_map<Index, Loop> loops_;
  std::unordered_map<const Step*, Index> retried_until_;
  std::vector<Edge> edges_;
  std::vector<std::pair<Index, const Step*>> probes_;
  int tickets_tried_ = 0;
  bool has_hidden_exit_ = false;  ///< A loop that polls can end through `exit` in a callee.
};

}  // namespace

bool may_wait(CallGraph& calls, Index routine, Reloads reloads) {
  const Routine& subject = calls[routine];
  if (!may_poll(subject.traits, reloads)) return false;
  if (subject.is_recursive && polls(subject.traits, subject.traits)) return true;
  if (subject.body.jumps.empty()) return false;

  const ControlFlow& flow = calls.flow_of(routine);
  const std::vector<Loops> nest = LoopNest(flow).by_depth();
  const WrittenArrays written(calls, subject.body);
  const auto waits = [&](const Loops& loops, WaitSearch::Steps steps) {
    // Among all steps, a plain load counts only beside a fence or a barrier.
    const Reloads assumed = steps == WaitSearch::Steps::steady ? reloads : Reloads::after_barriers;
    return WaitSearch(calls, subject.body, flow, written, loops, steps, assumed).finds_wait();
  };
  if (!nest.empty() && waits(nest.front(), WaitSearch::Steps::all)) return true;
  return std::ranges::any_of(nest, [&](const Loops& loops) { return waits(loops, WaitSearch::Steps::steady); });
}

}  // namespace elastic::ptx
