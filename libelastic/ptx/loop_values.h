#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ptx/body.h"
#include "ptx/control_flow.h"

namespace elastic::ptx {

/// Questions about the outermost loop around a step. All share one budget, and are answered with no once that is spent.
class LoopValues {
 public:
  LoopValues(const Body& body, const ControlFlow& flow, const Step& step)
      : body_(body), flow_(flow), step_(step), loop_(flow.loop_of(flow.block_of(step))) {}

  bool spend() { return --budget_ > 0; }
  bool contains(const Step& step) const { return flow_.loop_of(flow_.block_of(step)) == loop_; }
  std::vector<const Step*> steps();

  /// The steps of the loop that may give this operand of `user` its value.
  std::vector<const Step*> writers_of(const Value* value, const Step& user);
  /// Whether the value comes from no memory, and from nothing that one round hands to the next.
  bool is_fixed(const Value* value, const Step& user);
  std::optional<std::uint64_t> constant_of(const Value* value, const Step& user);

  /// Whether a thread must run this block before it can run the step again.
  bool is_passed_between_runs(Index block);

  /// Whether such a block leaves the loop once a value has reached a fixed bound, and `accepts` those.
  using Accepts = std::function<bool(const Step& test, const Value* value, const Value* bound, bool may_equal_bound)>;
  bool ends_at_bound(const Accepts& accepts);

 private:
  const Step* last_writer_before(const Step& user, Index reg);

  const Body& body_;
  const ControlFlow& flow_;
  const Step& step_;
  const Index loop_;
  int budget_ = 20'000;
  int depth_ = 0;
};

}  // namespace elastic::ptx
