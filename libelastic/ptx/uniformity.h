#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ptx/body.h"
#include "ptx/changing_loads.h"
#include "ptx/control_flow.h"
#include "ptx/lane_bits.h"

namespace elastic::ptx {

/// What can make something differ among the threads of a group, as bits. With none, it is uniform.
using Causes = std::uint32_t;

namespace cause {
inline constexpr Causes kThread = 1;  ///< It may differ however the function was called.
inline constexpr Causes kCall = 2;    ///< It differs if only some of the threads make the call.

/// It differs if this argument does. The last bit stands for all that have none.
constexpr Causes argument(std::size_t place) { return Causes{4} << (place < 29 ? place : 29); }
}  // namespace cause

/// Which of a function's registers hold the same in all threads of a group, and which steps all of them run together.
///
/// A register is uniform only if all of its writes are, and a write only if the whole group makes it. That one rule
/// covers values merged after a divergent branch, guarded writes, and values that leave a divergent loop.
class Uniformity {
 public:
  /// `results` holds, by routine, the causes of what each callee returns.
  Uniformity(const Body& body, const ControlFlow& flow, Group group, const ChangingLoads& changing_loads,
             std::span<const Causes> results);

  Causes of_value(const Value& value) const;
  Causes of_running(const Step& step) const;
  Causes of_results() const;
  bool is_constant(const Value& value) const { return lane_bits_.of(value).constant.has_value(); }

 private:
  Causes own_causes(const Value& value) const;
  /// The node for whether memory may change between the threads' loads at this step.
  Index change_at(Index step) const { return flow_.nodes() + step; }
  void add_changing_loads(const ChangingLoads& changing_loads, std::vector<Edge>& edges);
  void add_step(const Step& step, bool is_settled, std::span<const Causes> results, std::vector<Edge>& edges);
  bool is_broadcast(const Step& step) const;

  const Body& body_;
  const ControlFlow& flow_;
  Group group_;
  LaneBits lane_bits_;
  std::vector<Causes> causes_;  ///< By node of the dependence graph. For a register, without its lane bits.
};

}  // namespace elastic::ptx
