#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/commands.h"
#include "plan/drift_detector.h"
#include "plan/formula.h"
#include "plan/grouping.h"
#include "plan/trials.h"

namespace elastic::plan {

/// Takes one group through its stages: it has the tenants profiled and prepared, recalls a plan or searches for one,
/// and keeps that until the work changes.
class GroupPlanner {
 public:
  struct Turn {
    const Snapshot& snapshot;
    const Members& members;
    Commands& commands;
    std::uint32_t& preparations;  ///< Of all groups, so far.
  };

  GroupPlanner(Membership membership, Budget& budget);

  void hear(const Reply& reply);
  void decide(const Turn& turn);
  /// The tenants have parted, until the next `decide`.
  void suspend();

  /// While it backs off.
  const std::vector<TenantId>& waited_for_in_vain() const { return waited_for_in_vain_; }
  Time backs_off_until() const { return backs_off_until_; }

  std::uint64_t last_turn = 0;  ///< Of the Planner, in which the tenants were together.

 private:
  /// What is kept of each tenant between turns.
  struct Member {
    std::uint64_t launches = 0;
    std::uint64_t launches_before = 0;  ///< The group's profiling.
    Time last_finished{};
    std::uint32_t stale = 0;        ///< The serial of a profile that no longer holds.
    std::uint32_t unconfirmed = 0;  ///< That of one from other company, until a step shows that it still does.
    Goals goals;                    ///< Its own, when the group was last described.
    bool may_wait = false;          ///< Then.
    Duration time_alone{};          ///< For which the others have paused, so that a profile could be timed.
    std::uint32_t timed = 0;        ///< Its serial.
    double progress = 0;
  };

  // group_planner.cpp: each turn
  const std::vector<const Tenant*>& tenants() const { return turn_->members.tenants; }
  template <class Test>
  bool any_tenant(Test test) const {
    return std::ranges::any_of(tenants(), test);
  }
  Formula* formula() const { return formula_of(turn_->snapshot.policy); }
  bool is_of_processes() const { return membership_.scope == Scope::processes; }
  bool is_frozen() const { return any_tenant(&Tenant::is_frozen); }
  bool has_plan() const { return stage_ == Stage::searching || stage_ == Stage::settled; }
  bool has_profiles() const { return stage_ == Stage::preparing || has_plan(); }
  /// Notes cost longer launches nothing, and without them such a stream would seem to be gone between two.
  bool may_rest(const Profile& tenant) const {
    return membership_.scope != Scope::branches && !membership_.needs_room && tenant.mean_launch < kTinyLaunch;
  }
  bool is_trying() const { return trials_ && trials_->is_running(); }
  void keep_time();
  bool is_outdated() const;
  bool has_stopped_waiting() const;
  void take_steps();
  Measure::Attention attention_for(const Tenant& tenant) const;
  Queue queue() const;
  Cause cause() const;
  void give_commands();
  void explain(Explain::Event event, std::string why, Progress progress = {});
  void adopt(Plan plan);
  void start_over(std::string why);
  void back_off(std::string why);

  // group_profiling.cpp: from idle to prepared
  bool is_contended() const;
  double contention() const { return static_cast<double>(contended_looks_) / static_cast<double>(looks_); }
  bool is_known(std::size_t tenant) const;
  bool is_ready(std::size_t tenant) const;
  bool is_prepared() const {
    return !any_tenant([this](const Tenant* each) { return each->profile.prepared != prepare_.serial; });
  }
  void begin_profiling();
  void profile();
  void let_slowest_catch_up();
  bool time_processes_alone();
  bool is_paused(std::size_t tenant) const;
  void describe_group();
  std::vector<double> demand() const;
  bool may_confine() const;
  void prepare();
  void leave_native(Cause cause);

  // group_search.cpp: from prepared to settled, and on
  void open();
  void see_to_setup();
  void search();
  void explain_trials();
  void settle(Plan plan, std::string why, Progress usual = {}, const Baseline& baseline = {});
  void fall_back(Cause cause);
  void check();
  void rest();
  Duration time_to_search_again() const;
  void begin_full_search();
  void doubt(std::string why);

  const Membership membership_;
  Budget& budget_;
  std::vector<Member> members_;
  Stage stage_ = Stage::idle;
  Group group_;
  Plan plan_;
  Cause cause_ = Cause::none;  ///< If that is settled and native.

  const Turn* turn_ = nullptr;  ///< During one.
  Time now_{};
  Duration since_last_turn_{};
  bool is_suspended_ = true;
  bool has_parted_ = false;  ///< While its threads were held. They have other things to do, and their queues end.

  std::size_t looks_ = 0;
  std::size_t contended_looks_ = 0;
  bool lacks_contention_ = false;  ///< And is native for that reason.
  Duration awaited_for_{};
  std::size_t slowest_ = 0;
  std::size_t steps_past_slowest_ = 0;
  std::optional<Time> pauses_until_;
  std::optional<std::size_t> alone_;  ///< The tenant for which the others pause, so that it can be timed.
  Duration backs_off_for_{};
  Time backs_off_until_{};
  std::vector<TenantId> waited_for_in_vain_;

  bool has_asked_finally_ = false;  ///< The last Recall was about complete profiles.
  bool has_reply_ = false;
  std::string key_;
  std::string doubted_key_;
  std::optional<StoredPlan> stored_;
  Prepare prepare_;
  Time preparing_since_{};
  int interrupted_preparations_ = 0;

  std::optional<Trials> trials_;
  std::size_t explained_trials_ = 0;
  bool may_be_quick_ = true;
  bool is_provisional_ = false;
  bool has_had_advance_ = false;
  Duration steady_for_{};
  Duration rests_for_{};
  std::optional<Time> rests_until_;
  Window window_;
  DriftDetector drift_detector_;
  int checks_to_doubt_ = kUnusualChecks;
  std::optional<Time> last_end_;  ///< Of any step since there has been a plan, by the GPU's clock.
  Time settled_at_{};             ///< When the last step under another plan ended.
};

}  // namespace elastic::plan
