#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "measure/probe.h"
#include "plan/commands.h"
#include "schedule/overstatement.h"
#include "schedule/pace.h"
#include "schedule/services.h"
#include "schedule/survey.h"

namespace elastic::schedule {

/// Turns one stream's launches into a profile and steps. What it knows holds whoever the stream meets, until the
/// planner finds it stale.
class StreamProfile {
 public:
  StreamProfile(std::uint64_t stream, const driver::Gpu& gpu, const Services& services)
      : stream_(stream), gpu_(gpu), services_(services) {}

  /// `tables_written` says whether the device has the command's share.
  void add(const measure::Note& note, bool tables_written);
  bool is_surveyed() const { return survey_.has_value(); }
  void add_rivals(const measure::Note& note) { survey_->add_rivals(note); }
  /// Once a turn, after its launches. A weight of 0 leaves that to the rules.
  void report(plan::Tenant& tenant, const measure::Probe& probe, double weight, const Labels& labels);

  void follow(const plan::Command& command, bool has_rivals);
  const plan::Command& command() const { return command_; }
  const plan::Profile& profile() const { return profile_; }
  Pace pace(bool looks_closely) const;

  /// Whoever changes them then calls `describe`.
  measure::Costs& costs() { return costs_; }
  void describe();
  plan::TenantSketch sketch();
  /// Keeps a stored plan's times, until `restore` replaces the survey's with them.
  void keep(plan::TenantSketch stored) { stored_ = std::move(stored); }
  void restore();
  /// Beside another process a survey can take one stream's long launch for the other's, so sound times are
  /// stored by themselves. Returns whether they have been looked for.
  bool recall_times();
  /// CUPTI gets one window for each survey, since attaching it holds the program up.
  void begin_window() {
    has_had_window_ = true;
    profile_.lacks_records = false;
  }
  /// Its costs now have times that no other process has spoilt.
  void take_sound_times();
  void end_preparation(std::uint32_t serial, const std::vector<plan::Offer>& offers);

 private:
  void take(Survey::Finding finding);
  void find_times();
  void forget();
  void find_goals();
  plan::StoredPlan times_as_plan();
  void remember_times();
  void note_share(const plan::Assignment& assignment);

  const std::uint64_t stream_;
  const driver::Gpu& gpu_;
  const Services& services_;
  plan::Command command_;

  std::optional<Survey> survey_;
  bool has_early_finding_ = false;  ///< Of this survey.
  std::uint64_t launches_before_survey_ = 0;
  std::uint32_t fewest_notes_ = 0;  ///< Of the next one.
  measure::Costs costs_;
  plan::Profile profile_;
  double weight_ = 0;
  Labels labels_;

  std::optional<plan::TenantSketch> stored_;
  bool met_process_ = false;  ///< In its survey.
  bool has_sound_times_ = false;
  bool has_sought_times_ = false;  ///< In the store.
  std::vector<measure::Note> notes_alone_;
  bool has_had_window_ = false;
  Overstatement overstatement_;

  std::uint64_t launches_ = 0;
  measure::GpuTime work_in_company_{};  ///< Without a break.
  bool has_missed_kernels_ = false;
  plan::Step step_;
  std::vector<plan::Step> steps_;
};

}  // namespace elastic::schedule
