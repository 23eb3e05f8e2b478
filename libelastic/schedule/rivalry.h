#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "measure/probe.h"
#include "plan/formula.h"
#include "schedule/arbiter.h"
#include "schedule/pace.h"
#include "schedule/partition_request.h"
#include "schedule/plan_lookup.h"
#include "schedule/services.h"
#include "schedule/study.h"
#include "schedule/survey.h"
#include "schedule/tenants.h"

namespace elastic::schedule {

/// Streams that are busy together.
struct Cast {
  std::vector<std::uint64_t> streams;  ///< Their ids, in rising order.
  bool has_guests = false;             ///< As in plan::Contest. Then one stream is enough.
  std::vector<Traits> traits;          ///< By stream.

  void add(std::uint64_t stream, Traits own) {
    streams.push_back(stream);
    traits.push_back(std::move(own));
  }

  bool operator==(const Cast&) const = default;
  bool operator<(const Cast& other) const {
    return std::tie(streams, has_guests, traits) < std::tie(other.streams, other.has_guests, other.traits);
  }
};

/// Surveys a cast, prepares its kernels, recalls or searches for a plan, and keeps it until the work changes. It is
/// remembered while the streams are apart.
class Rivalry {
 public:
  Rivalry(Cast cast, std::shared_ptr<registry::Context> context, const Services& services, Budget& budget);

  const Cast& cast() const { return cast_; }
  const plan::Plan& plan() const { return plan_; }
  Pace pace(std::size_t tenant) const;
  /// How often a guest's wait is to be timed; zero for never.
  std::chrono::microseconds time_between_waits() const;
  bool is_measuring() const;

  /// Notes come in the order of their ends, whatever their tenant. `tables_written` says whether the device has this
  /// plan's shares.
  void add(std::size_t tenant, const measure::Note& note, bool tables_written);
  void add_guests(const measure::Note& note);
  void see_queue(std::size_t tenant, const measure::Probe& probe);
  void advance(registry::Clock::time_point now, bool is_contended);

  void resume(registry::Clock::time_point now);
  void suspend(registry::Clock::time_point now);

 private:
  enum class Stage : std::uint8_t { resting, surveying, recalling, preparing, arbitrating };

  void advance_survey(bool is_contended);
  void take_stock(bool is_complete);
  void advance_recalling();
  void sum_up_costs();
  bool request_kernels();
  bool is_capped() const;
  bool may_confine() const;
  void advance_preparing();
  std::optional<plan::Contest> contest_once_prepared();
  void profile_before_full_search();
  void request_long_kernels();
  void see_to_partitions();
  void open_case(Arbiter::Case opened);
  void advance_arbiter();
  void show(const plan::Plan& plan);
  /// With no reason, nothing had been decided yet.
  void start_over(std::string why = {});

  Cast cast_;
  std::shared_ptr<registry::Context> context_;
  const Services& services_;
  Budget& budget_;
  plan::Formula* formula_;  ///< Null under `auto`.

  Stage stage_ = Stage::resting;
  plan::Plan plan_;
  registry::Clock::time_point now_;
  std::vector<Surveyed> tenants_;
  bool competes_ = false;
  std::vector<measure::GpuTime> mean_costs_;
  measure::GpuTime round_{};  ///< In which every tenant gets a cycle of launches done, taking turns.

  std::optional<Survey> survey_;
  PlanLookup plan_lookup_;
  std::optional<Study> study_;
  registry::Clock::time_point requested_at_;
  bool owes_profile_ = false;
  plan::Plan incumbent_;  ///< The provisional plan, while that profile is taken.
  std::optional<Arbiter> arbiter_;
  PartitionRequest partitions_;
  bool is_quick_;
  bool has_deep_queue_ = false;  ///< In this turn.
};

}  // namespace elastic::schedule
