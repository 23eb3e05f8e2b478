#include "schedule/survey.h"

#include <algorithm>

namespace elastic::schedule {
namespace {

constexpr std::size_t kFewestMarks = 4;
constexpr std::size_t kFewestSamples = 12;
constexpr std::size_t kPatientSamples = 300;
constexpr std::size_t kMostNotes = 8192;

}  // namespace

void Survey::add(std::size_t stream, const measure::Note& note) {
  // Launches queued before the survey may be elastic or unmarked. A deep queue has only those, so in the end they do.
  if (note.allotment.elastic || (!note.marked && !note.in_graph && samples_ < kPatientSamples)) {
    for (auto& notes : notes_) notes.clear();
    std::ranges::fill(seen_, Seen{});
    return;
  }
  notes_[stream].push_back(note);
  Seen& seen = seen_[stream];
  if (seen.kernels.insert(note.kernel.get()).second) seen.notes_until_last_new = notes_[stream].size();
  if (note.marked) ++seen.marks;
}

void Survey::sample(bool several_have_work) {
  ++samples_;
  if (several_have_work) ++contended_samples_;
}

bool Survey::is_complete() const {
  for (std::size_t stream = 0; stream < notes_.size(); ++stream) {
    const bool repeats = notes_[stream].size() >= 2 * seen_[stream].notes_until_last_new;
    if (seen_[stream].marks < kFewestMarks || (!repeats && samples_ < kPatientSamples)) return false;
  }
  return samples_ >= kFewestSamples;
}

bool Survey::is_hopeless() const {
  return std::ranges::any_of(notes_, [](const auto& notes) { return notes.size() > kMostNotes; });
}

}  // namespace elastic::schedule
