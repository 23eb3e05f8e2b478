#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "launch/preparer.h"
#include "measure/costs.h"
#include "measure/window.h"
#include "schedule/budget.h"
#include "schedule/profiler.h"
#include "schedule/survey.h"
#include "schedule/trials.h"

namespace elastic::schedule {

/// What the rivalries of one context share.
struct Services {
  Policy policy;
  registry::Context& context;
  launch::Preparer& preparer;
  Profiler& profiler;
  Budget budget;
};

/// How closely a tenant is followed.
struct Pace {
  std::uint32_t launches_per_mark = 32;
  std::uint32_t shallow_launches = 0;
};

/// One set of streams that are busy together: survey them, prepare their kernels, search for a plan, and keep it until
/// their work changes. It is remembered while they are apart.
class Rivalry {
 public:
  Rivalry(std::size_t tenants, Services& services);

  const plan::Plan& plan() const { return plan_; }
  Pace pace(std::size_t tenant) const;
  bool is_measuring() const;

  /// `tables_written` says whether the device has this plan's shares.
  void add(std::size_t tenant, const measure::Note& note, bool tables_written);
  void advance(registry::Clock::time_point now, bool several_have_work);

  void resume(registry::Clock::time_point now);
  void suspend(registry::Clock::time_point now);

 private:
  enum class Stage : std::uint8_t { resting, surveying, preparing, searching, settled };

  void advance_survey(bool several_have_work);
  void advance_preparing();
  bool advance_profile();
  void end_profile();
  void advance_search();
  void advance_settled();

  void adopt(plan::Plan plan);
  void settle(plan::Plan plan);
  void start_over();

  Services& services_;
  Stage stage_ = Stage::resting;
  plan::Plan plan_;
  registry::Clock::time_point now_;
  std::vector<measure::Costs> costs_;
  std::vector<measure::GpuTime> mean_costs_;
  std::vector<std::size_t> cycles_;
  measure::GpuTime round_{};  ///< In which every tenant gets its longest launch done, taking turns.

  std::optional<Survey> survey_;
  std::optional<Trials> trials_;
  bool wants_profile_ = false;
  bool recording_ = false;
  bool has_stale_notes_ = false;  ///< The next notes are of launches that the gate drained before recording began.

  measure::Window window_;
  registry::Clock::time_point adopted_at_;
  registry::Clock::time_point settled_at_;                  ///< When the last launch under another plan ended.
  std::vector<registry::Clock::time_point> last_finished_;  ///< By tenant.
  std::size_t launches_ = 0;
  std::size_t unknown_launches_ = 0;
  plan::Progress usual_progress_;
  int unusual_windows_ = 0;
};

}  // namespace elastic::schedule
