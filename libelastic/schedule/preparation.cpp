#include "schedule/preparation.h"

#include <algorithm>

#include "launch/mechanisms/mechanism.h"

namespace elastic::schedule {
namespace {

using registry::Clock;
using Readiness = launch::Preparer::Readiness;
using Records = plan::Prepare::Records;

// Kernels from the cache are loaded sooner.
constexpr std::chrono::milliseconds kCompilerIsAtWorkAfter{30};
constexpr std::chrono::milliseconds kLongestTiming{200};
constexpr int kMostRoundsOfTurns = 8;

}  // namespace

Preparation::Preparation(std::vector<std::shared_ptr<StreamProfile>> streams,
                         std::shared_ptr<registry::Context> context, const Services& services)
    : context_(std::move(context)), services_(services), wanted_(streams.front()->command().prepare) {
  plan::Plan expected;
  for (std::shared_ptr<StreamProfile>& stream : streams) {
    const plan::Prepare& prepare = stream->command().prepare;
    if (prepare.restores) stream->restore();
    if (prepare.may_confine) expected.push_back(prepare.expected);
    costs_.push_back(&stream->costs());
    streams_.push_back({stream, stream->profile().serial, prepare.may_confine});
  }
  // A remembered plan's partitions come first, so that one closing of the gate serves them and the kernels.
  if (const auto shares = plan::partitions_of(expected); !shares.empty() && !services.options.pm_sampling)
    services.preparer.request_partitions(context_, shares);
}

std::size_t Preparation::index_of(const StreamProfile& stream) const {
  return std::ranges::find(streams_, &stream, [](const Stream& each) { return each.profile.get(); }) - streams_.begin();
}

void Preparation::add(const StreamProfile& stream, const measure::Note& note) {
  if (timing_) timing_->add(index_of(stream), note);
  if (window_) window_->add(index_of(stream), note);
}

bool Preparation::advance(Clock::time_point now) {
  const auto has_moved_on = [this](const Stream& stream) {
    const std::uint32_t commanded = stream.profile->command().prepare.serial;
    return stream.profile->profile().serial != stream.serial || (commanded != 0 && commanded != wanted_.serial);
  };
  if (std::ranges::any_of(streams_, has_moved_on)) return true;
  has_times_ =
      has_times_ || std::ranges::all_of(streams_, [](const Stream& each) { return each.profile->recall_times(); });
  if (!has_times_) return false;
  time_alone(now);
  take_records(now);
  // A kernel that ends just after another stream's looks short to the survey, and may only now turn out to be long.
  std::vector<std::vector<plan::Offer>> offers;
  for (const Stream& stream : streams_) {
    if (auto own = offers_for(stream)) offers.push_back(*std::move(own));
  }
  if (wanted_.times_alone || timing_ || window_) return false;
  if (offers.size() < streams_.size()) {
    if (wanted_.records == Records::if_waiting && now - began_at_ > kCompilerIsAtWorkAfter)
      wanted_.records = Records::now;
    return false;
  }
  for (std::size_t i = 0; i < streams_.size(); ++i) streams_[i].profile->end_preparation(wanted_.serial, offers[i]);
  return true;
}

void Preparation::time_alone(Clock::time_point now) {
  const plan::Prepare& commanded = streams_.front().profile->command().prepare;
  const bool are_together = commanded.serial != 0;
  if (are_together && wanted_.times_alone && services_.preparer.request_vetting()) {
    wanted_.times_alone = false;
    if (commanded.times_alone && !context_->waiting_work->may_wait()) timing_.emplace(context_->turns, costs_);
    measure::GpuTime round{};
    for (const Stream& stream : streams_) round += stream.profile->profile().step;
    timing_ends_at_ = now + kLongestTiming + std::chrono::ceil<Clock::duration>(kMostRoundsOfTurns * round);
  }
  if (!timing_ || (are_together && !timing_->is_complete() && now <= timing_ends_at_)) return;
  wanted_.keeps_times = timing_->apply();
  timing_.reset();
}

void Preparation::take_records(Clock::time_point now) {
  // Samples must not wait, and nor must records whose times are needed.
  const bool lacks_times = !wanted_.times_alone && !timing_ && !wanted_.keeps_times;
  if (wanted_.records == Records::if_waiting && (lacks_times || services_.options.pm_sampling))
    wanted_.records = Records::now;
  if (wanted_.records == Records::now) {
    wanted_.records = Records::never;
    if (std::ranges::any_of(streams_, [](const Stream& each) { return each.profile->profile().lacks_records; }))
      window_.emplace(*context_, services_, costs_);
  }
  if (!window_) return;
  const bool is_over = window_->advance(now, !wanted_.keeps_times);
  for (const Stream& stream : streams_) {
    if (window_->is_recording()) stream.profile->begin_window();
    if (is_over && window_->has_records()) stream.profile->take_sound_times();
  }
  if (is_over) window_.reset();
}

std::optional<std::vector<plan::Offer>> Preparation::offers_for(const Stream& stream) const {
  measure::Costs& costs = stream.profile->costs();
  std::vector<plan::Offer> offers;
  for (const Mode mode : kModes) {
    if (mode == Mode::native || (divided_by(mode) == Divides::sms && !stream.may_confine)) continue;
    const launch::Mechanism& mechanism = launch::mechanism_of(mode);
    const Readiness readiness = mechanism.prepare(costs, context_, {services_.options, services_.preparer});
    if (readiness == Readiness::pending) return std::nullopt;
    if (const auto offer = readiness == Readiness::ready ? mechanism.offer(costs) : std::nullopt)
      offers.push_back(*offer);
  }
  return offers;
}

}  // namespace elastic::schedule
