#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "measure/probe.h"
#include "peers/message.h"
#include "schedule/courtesy.h"
#include "schedule/overstatement.h"
#include "schedule/pace.h"
#include "schedule/plan_lookup.h"
#include "schedule/services.h"
#include "schedule/study.h"
#include "schedule/survey.h"
#include "schedule/tenants.h"

namespace elastic::schedule {

/// Speaks for one stream to the other processes: surveys it when the leader says so, prepares its kernels, describes
/// it, and reports its progress. What it knows holds whoever the stream meets, until the leader doubts it.
class Envoy {
 public:
  Envoy(std::uint64_t stream, std::shared_ptr<registry::Context> context, const Services& services);
  Envoy(const Envoy&) = delete;
  Envoy& operator=(const Envoy&) = delete;
  ~Envoy();

  peers::Stream& report() { return report_; }
  /// Empty while it is not planned together with a stream of another process.
  const std::optional<peers::Verdict>& verdict() const { return verdict_; }
  bool is_described() const { return stage_ == Stage::described; }
  bool wants_short_queue() const;
  bool has_confined_work() const { return has_confined_work_; }
  Pace pace() const;

  /// The note's times are the host's. `tables_written` says whether the device has the verdict's share.
  void add(const measure::Note& note, bool tables_written);
  void add_rivals(const peers::Mark& mark);
  /// Only a formula reads what the queued launches ask for.
  void see_queue(const measure::Probe& probe, bool is_queue_read);

  void follow(const peers::Ruling& ruling, std::uint64_t own_process);
  void advance(registry::Clock::time_point now, bool is_contended, const Traits& traits);
  /// No turn may follow for a while.
  void pause();
  /// The partition of its verdict cannot be had.
  void give_up_confinement();

 private:
  enum class Stage : std::uint8_t { unknown, recalling, preparing, described };

  measure::Costs& costs() { return surveyed_.front().costs; }
  measure::GpuTime round() const;
  void advance_survey(bool is_contended, const Traits& traits);
  void advance_recalling();
  void advance_preparing();
  void describe(bool has_partitions);
  void remember();
  void correct_times(double factor);
  void forget();
  void stand_aside(std::string_view why);

  std::shared_ptr<registry::Context> context_;
  const Services& services_;
  peers::Stream report_;
  peers::Mark next_mark_;
  std::optional<peers::Verdict> verdict_;
  peers::Stage ruled_ = peers::Stage::resting;
  bool has_confined_work_ = false;

  Stage stage_ = Stage::unknown;
  std::optional<Survey> survey_;
  bool has_sound_times_ = false;    ///< The survey alone can take one stream's long launch for the other's.
  bool has_rivals_ = false;         ///< Without them, it is surveyed for the sake of guests.
  std::vector<Surveyed> surveyed_;  ///< Just the one, once it is.
  Traits traits_;
  PlanLookup plan_lookup_;
  std::optional<Study> study_;
  Courtesy courtesy_;
  Overstatement overstatement_;

  registry::Clock::time_point now_;
  registry::Clock::duration awaited_for_{};  ///< By the others, since it was last described or stood aside.
  registry::Clock::duration aside_for_{};
  registry::Clock::time_point aside_until_;
};

}  // namespace elastic::schedule
