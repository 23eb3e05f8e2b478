#include "schedule/timing.h"

#include <algorithm>

namespace elastic::schedule {
namespace {

constexpr std::size_t kMarks = 3;
constexpr std::size_t kSteps = 2;
// Beside so long a step, the host's delays are small.
constexpr std::chrono::milliseconds kLongStep{20};
// Without overlap, a turn can only be too long, as all of them are if the host is held up.
constexpr double kQuantile = 0.25;
// A host that queues in bursts must not take turns for long.
constexpr std::size_t kMostTurnsPerStream = 64;
constexpr std::size_t kMostTurns = 2048;

}  // namespace

Timing::Timing(registry::Turns& turns, std::vector<measure::Costs*> tenants)
    : turns_(turns), tenants_(std::move(tenants)), notes_(tenants_.size()) {
  std::size_t most = 0;
  for (const measure::Costs* tenant : tenants_) {
    streams_.push_back({.wanted_notes = kSteps * tenant->launches_per_step + 1});
    most += std::max(kMostTurnsPerStream, 4 * streams_.back().wanted_notes);
  }
  turns.left = static_cast<int>(std::min(most, kMostTurns));
}

void Timing::add(std::size_t tenant, const measure::Note& note) {
  Stream& stream = streams_[tenant];
  if (note.took_turn) {
    stream.has_begun = true;
    if (stream.has_ended) return;
    notes_[tenant].push_back(note);
    if (note.marked) ++stream.marks;
  } else if (stream.has_begun || turns_.left <= 0) {
    stream.has_ended = true;
  } else {
    // It was queued before the turns began, and has overlapped those so far.
    for (std::vector<measure::Note>& notes : notes_) notes.clear();
    for (Stream& each : streams_) each.marks = 0;
  }
}

bool Timing::is_complete() const {
  for (std::size_t tenant = 0; tenant < streams_.size(); ++tenant) {
    const Stream& stream = streams_[tenant];
    if (!stream.has_ended && (stream.marks < kMarks || notes_[tenant].size() < stream.wanted_notes)) return false;
  }
  return true;
}

bool Timing::apply() const {
  if (std::ranges::any_of(streams_, [](const Stream& stream) { return stream.marks < kMarks; })) return false;
  std::vector<std::uint32_t> launches_per_step(tenants_.size());
  std::ranges::transform(tenants_, launches_per_step.begin(), &measure::Costs::launches_per_step);
  const std::vector<measure::Costs> timed = measure::Costs::from_turns(notes_, launches_per_step, kQuantile);
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) tenants_[tenant]->take_times_of(timed[tenant]);
  return true;
}

bool time_alone(measure::Costs& costs, const std::vector<measure::Note>& notes) {
  const auto is_marked = [](const measure::Note& note) { return note.marked; };
  if (static_cast<std::size_t>(std::ranges::count_if(notes, is_marked)) < kMarks) return false;
  // The first mark only tells when the rest began.
  const auto first = std::ranges::find_if(notes, is_marked);
  const std::size_t steps = static_cast<std::size_t>(notes.end() - first - 1) / costs.launches_per_step;
  if (steps < (notes.back().end - first->end >= kLongStep ? 1 : kSteps)) return false;
  costs.take_times_of(measure::Costs::from_turns({notes}, {costs.launches_per_step}, kQuantile).front());
  return true;
}

}  // namespace elastic::schedule
