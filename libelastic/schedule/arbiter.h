#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/window.h"
#include "plan/formula.h"
#include "plan/stored_plan.h"
#include "schedule/budget.h"
#include "schedule/drift_detector.h"
#include "schedule/trials.h"

namespace elastic::schedule {

/// Decides one contest, within a process or among several: takes a formula's plan or a remembered one, or searches,
/// and then watches whether the plan still does what it did. It knows the tenants only by the work that they finish.
class Arbiter {
 public:
  struct Case {
    plan::Contest contest;             ///< It may lack tenants, if nothing is to be done for them.
    std::vector<std::size_t> cycles;   ///< By tenant.
    measure::GpuTime round{};          ///< As for Trials.
    measure::GpuTime silent_for{};     ///< How long a tenant that has left may seem to be there.
    plan::Formula* formula = nullptr;  ///< Null under `auto`.
    std::optional<plan::StoredPlan> record;
    bool is_frozen = false;
    std::string why_no_room = "no stream's kernels can be rewritten or confined";  ///< If no tenant can make any.
  };

  /// What a turn has brought.
  struct News {
    std::optional<plan::Plan> tried;
    plan::Progress progress;                    ///< Under that plan, or else under the settled one. Often empty.
    std::optional<plan::SearchResult> verdict;  ///< To be remembered.
    std::string why_settled;
    std::string why_doubted;  ///< The tenants must be surveyed again.
  };

  Arbiter(Case of, Budget& budget, registry::Clock::time_point now);

  const plan::Contest& contest() const { return case_.contest; }
  const plan::Plan& plan() const { return plan_; }
  bool is_settled() const { return stage_ == Stage::settled; }
  bool is_trying() const { return trials_ && trials_->is_running(); }
  /// Whether a plan that a quick search gave has had no full search since.
  bool is_provisional() const { return is_provisional_; }

  /// Before a turn's launches are added, for one who does not `overlook_until`.
  void begin_turn(registry::Clock::time_point now) { now_ = now; }
  /// `counts` says whether the launch ran under this plan from start to end, `is_known` whether it was surveyed.
  void add(std::size_t tenant, const measure::Note& note, measure::GpuTime work, bool counts, bool is_known);
  void add_guests_wait(measure::GpuTime begin, measure::GpuTime end) { window_.add_wait(begin, end); }
  /// For a formula.
  void see_queue(std::size_t tenant, const plan::Resources& queued);

  /// Under `has_deep_queue`, launches that a trial could change are far off.
  News advance(registry::Clock::time_point now, bool has_deep_queue);

  /// Nothing that has happened since the last turn says anything about the plan.
  void overlook_until(registry::Clock::time_point now);
  /// The plan waits for its partitions.
  void wait_for_partitions(registry::Clock::time_point now);
  /// The plan on trial cannot be put in force.
  void abandon_trial();
  /// A tenant with a short queue takes its share at once, and may then wait long for another's launches to take
  /// theirs. This ends a trial that loses too much in that way. The tenants have done `work` in `turn`.
  void charge_for_draining(measure::GpuTime work, registry::Clock::duration turn);

  void resume(registry::Clock::time_point now);
  void suspend(registry::Clock::time_point now);

 private:
  enum class Stage : std::uint8_t { opening, searching, settled };

  void open(News& news);
  void advance_search(News& news);
  void advance_settled(bool has_deep_queue, News& news);
  void begin_search();
  void adopt(plan::Plan plan);
  void settle(plan::Plan plan, plan::Progress usual = {}, const plan::Baseline& baseline = {});

  Case case_;
  Budget& budget_;
  Stage stage_ = Stage::opening;
  plan::Plan plan_;
  std::optional<Trials> trials_;
  DriftDetector drift_detector_;
  bool is_provisional_ = false;
  measure::GpuTime steady_for_{};

  measure::Window window_;
  registry::Clock::time_point now_;
  registry::Clock::time_point adopted_at_;
  registry::Clock::time_point settled_at_;                  ///< When the last launch under another plan ended.
  std::vector<registry::Clock::time_point> last_finished_;  ///< By tenant.
};

}  // namespace elastic::schedule
