#include "schedule/study.h"

#include <algorithm>

#include "schedule/tenants.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using registry::Clock;

constexpr std::size_t kMarksToRecord = 3;
constexpr std::size_t kCyclesToRecord = 2;
constexpr std::chrono::milliseconds kLongestWindow{200};
constexpr int kMostRoundsOfTurns = 8;

}  // namespace

void Study::add(std::size_t tenant, const measure::Note& note) {
  if (timing_) timing_->add(tenant, note);
  if (!is_recording() || has_stale_notes_) return;
  ++recorded_[tenant].launches;
  if (note.marked) ++recorded_[tenant].marks;
}

bool Study::advance(Clock::time_point now) {
  has_stale_notes_ = false;
  if (wanted_.timing && services_.preparer.request_vetting()) start_timing(now);
  const bool is_timed = timing_ && (timing_->is_complete() || now > timing_ends_at_);
  if (is_timed) end_timing();
  if (!wanted_.timing && !timing_ && !was_timed_) make_up_profile();
  const bool is_recorded = is_recording() && (has_recorded_enough() || now > recording_ends_at_);
  if (is_recorded) end_profile();
  if (is_profile_due()) start_profile();
  if (!unsampled_.empty()) read_samples();
  return is_timed || is_recorded;
}

bool Study::interrupt() {
  const bool was_measuring = is_measuring();
  if (timing_) end_timing();
  if (is_recording()) end_profile();
  return was_measuring;
}

bool Study::has_recorded_enough() const {
  return std::ranges::equal(recorded_, tenants_, [](const Recorded& recorded, const Surveyed& tenant) {
    return recorded.marks >= kMarksToRecord && recorded.launches >= kCyclesToRecord * tenant.cycle;
  });
}

void Study::start_profile() {
  const Profiler::Start start = services_.profiler.start(context_, services_.options.pm_sampling);
  wanted_.profile = start == Profiler::Start::later;
  if (start != Profiler::Start::recording) return;
  recorded_.resize(tenants_.size());
  has_stale_notes_ = true;
  recording_ends_at_ = Clock::now() + kLongestWindow;
}

void Study::end_profile() {
  recorded_.clear();
  std::vector<measure::KernelRecord> records = services_.profiler.stop();
  log::debug("CUPTI gave ", records.size(), " records");
  has_records_ = !records.empty();
  for (Surveyed& tenant : tenants_) {
    std::vector<const measure::Costs*> rivals;
    for (const Surveyed& other : tenants_) {
      if (&other != &tenant) rivals.push_back(&other.costs);
    }
    apply_records(tenant.costs, records, !was_timed_ && !wanted_.keeps_times, rivals);
  }
  if (services_.options.pm_sampling) unsampled_ = std::move(records);
}

void Study::read_samples() {
  const std::optional<std::vector<measure::Sample>> samples = services_.profiler.samples();
  if (!samples) return;
  log::debug("PM sampling gave ", samples->size(), " samples");
  for (Surveyed& tenant : tenants_) apply_samples(tenant.costs, unsampled_, *samples);
  unsampled_.clear();
}

void Study::start_timing(Clock::time_point now) {
  wanted_.timing = false;
  if (!context_.waiting_work->may_wait()) timing_.emplace(context_.turns, tenants_);
  timing_ends_at_ = now + kLongestWindow + std::chrono::ceil<Clock::duration>(kMostRoundsOfTurns * round_);
}

void Study::end_timing() {
  timing_->apply(tenants_);
  was_timed_ = timing_->has_seen_all();
  timing_.reset();
}

}  // namespace elastic::schedule
