#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "schedule/cupti_window.h"
#include "schedule/stream_profile.h"
#include "schedule/timing.h"

namespace elastic::schedule {

/// Carries out one Prepare command for this process's streams: each mechanism gets ready for them, and meanwhile their
/// kernels are timed alone and shown to CUPTI. It goes on while the streams are apart, as far as it can.
class Preparation {
 public:
  /// Each stream has the command.
  Preparation(std::vector<std::shared_ptr<StreamProfile>> streams, std::shared_ptr<registry::Context> context,
              const Services& services);

  bool has(const StreamProfile& stream) const { return index_of(stream) < streams_.size(); }
  /// Notes come in the order of their ends, whatever their stream.
  void add(const StreamProfile& stream, const measure::Note& note);
  /// Returns whether it is over: the streams have their offers, or something else to do.
  bool advance(registry::Clock::time_point now);

  bool is_timing() const { return timing_.has_value(); }
  bool is_measuring() const { return is_timing() || (window_ && window_->is_recording()); }

 private:
  struct Stream {
    std::shared_ptr<StreamProfile> profile;
    std::uint32_t serial;  ///< Of its profile.
    bool may_confine;
  };

  std::size_t index_of(const StreamProfile& stream) const;
  void time_alone(registry::Clock::time_point now);
  void take_records(registry::Clock::time_point now);
  /// Empty while a mechanism is not ready.
  std::optional<std::vector<plan::Offer>> offers_for(const Stream& stream) const;

  std::shared_ptr<registry::Context> context_;
  const Services& services_;
  plan::Prepare wanted_;  ///< And not yet begun.
  std::vector<Stream> streams_;
  std::vector<measure::Costs*> costs_;
  registry::Clock::time_point began_at_ = registry::Clock::now();
  bool has_times_ = false;  ///< That were stored, if there are any.

  std::optional<Timing> timing_;
  registry::Clock::time_point timing_ends_at_;
  std::optional<CuptiWindow> window_;
};

}  // namespace elastic::schedule
