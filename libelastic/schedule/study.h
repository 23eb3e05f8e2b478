#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "schedule/services.h"
#include "schedule/timing.h"

namespace elastic::schedule {

/// Finds out more about a rivalry's kernels than the survey could, while they are being compiled: a CUPTI window,
/// perhaps with samples of the counters, and their times alone.
class Study {
 public:
  struct Wanted {
    bool profile = false;
    bool timing = false;
    bool keeps_times = false;  ///< The tenants have been timed before.
    /// Attaching CUPTI takes as long as several trials. So it is put off, unless its times are needed or there is a
    /// wait.
    bool is_in_haste = false;
  };

  /// `round` is as for Trials. The context and the tenants must outlive it.
  Study(registry::Context& context, const Services& services, std::vector<Surveyed>& tenants, measure::GpuTime round,
        Wanted wanted)
      : context_(context), services_(services), tenants_(tenants), round_(round), wanted_(wanted) {
    wanted_.profile = wanted.profile && services.options.may_attach_cupti();
  }

  void add(std::size_t tenant, const measure::Note& note);
  /// Returns whether it has changed the tenants' costs, and so does `interrupt`.
  bool advance(registry::Clock::time_point now);
  /// The tenants have parted, so what is in progress ends with what it has.
  bool interrupt();

  /// Wants the profile after all, if it was put off.
  void make_up_profile() { wanted_.is_in_haste = false; }

  bool has_put_off_profile() const { return wanted_.profile && wanted_.is_in_haste; }
  bool has_records() const { return has_records_; }
  bool is_timing() const { return timing_.has_value(); }
  bool is_measuring() const { return is_recording() || is_timing(); }
  bool is_over() const { return !is_measuring() && !is_profile_due() && !wanted_.timing && unsampled_.empty(); }

 private:
  struct Recorded {
    std::size_t launches = 0;
    std::size_t marks = 0;
  };

  bool is_profile_due() const { return wanted_.profile && !wanted_.is_in_haste; }
  bool is_recording() const { return !recorded_.empty(); }
  bool has_recorded_enough() const;
  void start_profile();
  void end_profile();
  void read_samples();
  void start_timing(registry::Clock::time_point now);
  void end_timing();

  registry::Context& context_;
  const Services& services_;
  std::vector<Surveyed>& tenants_;
  measure::GpuTime round_;
  Wanted wanted_;  ///< And not yet begun.

  std::vector<Recorded> recorded_;  ///< By tenant.
  bool has_records_ = false;
  bool has_stale_notes_ = false;  ///< The next notes are of launches that the gate drained before recording began.
  registry::Clock::time_point recording_ends_at_;
  std::vector<measure::KernelRecord> unsampled_;  ///< The window's records, until its samples have been read.

  std::optional<Timing> timing_;
  registry::Clock::time_point timing_ends_at_;
  bool was_timed_ = false;
};

}  // namespace elastic::schedule
