#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "launch/gate/allowance.h"
#include "launch/graphs/graph_copy.h"
#include "launch/graphs/stopwatch.h"
#include "launch/load/preparer.h"
#include "measure/plan_store.h"
#include "plan/search.h"
#include "support/options.h"

namespace elastic::launch {

/// Divides the GPU between the branches of one graph, by the time that its replays take. It runs on the launching
/// thread, a step with each replay.
class Tuner {
 public:
  Tuner(std::shared_ptr<registry::Context> context, Policy policy, Preparer& preparer, measure::PlanStore& plans,
        Allowance& allowance);

  /// Before a replay that has the GPU to itself. Empty for the program's own graph.
  const std::optional<Layout>& next(GraphCopy& graph_copy);
  /// For a replay in company, which cannot be timed.
  const std::optional<Layout>& best() const { return best_; }

  /// Around the replay that `next` was asked about. The second only if the first returns true.
  bool begin_lap(const registry::Stream& stream, CUstream handle) {
    return wants_lap() && stream.has_room_for_lap(handle) && stopwatch_.begin_lap(handle);
  }
  void end_lap(CUstream stream) { stopwatch_.end_lap(stream); }

  bool has_tried() const { return !trials_.empty() || is_remembered_; }

 private:
  enum class Stage : std::uint8_t { waiting, timing_native, preparing, searching, settled, stopped };

  bool wants_lap() const { return is_timing_ && stopwatch_.wants_lap(); }
  void advance(GraphCopy& graph_copy);
  void accept(measure::GpuTime time);
  void prepare(GraphCopy& graph_copy);
  void begin_search();
  void search();
  void settle(const plan::Plan& plan);
  void start_timing(const std::optional<Layout>& layout, std::size_t laps);
  void enter(Stage stage);
  std::optional<Layout> layout_of(const plan::Plan& plan) const;

  std::shared_ptr<registry::Context> context_;
  Policy policy_;
  Preparer& preparer_;
  measure::PlanStore& plans_;
  Allowance& allowance_;
  Stopwatch stopwatch_;

  Stage stage_ = Stage::waiting;
  std::uint64_t replays_ = 0;  ///< In this stage.
  bool is_timing_ = false;
  std::optional<Layout> timed_;
  std::optional<Layout> best_;

  measure::GpuTime native_{};
  std::optional<measure::GpuTime> usual_;  ///< Once settled.
  std::optional<measure::PlanStore::Question> question_;
  bool is_remembered_ = false;  ///< A stored plan is used once; if the graph then changes, it is searched afresh.
  plan::Contest contest_;
  std::vector<plan::Trial> trials_;
  plan::NextTrial step_;
};

}  // namespace elastic::launch
