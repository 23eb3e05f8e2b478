#include "schedule/survey.h"

#include <algorithm>

namespace elastic::schedule {
namespace {

constexpr std::size_t kFewestMarks = 4;
// Fewer may all be of one kernel that a longer sequence launches several times.
constexpr std::size_t kMarksForCycle = 10;
constexpr std::size_t kFewestSamples = 12;
constexpr std::size_t kPatientSamples = 300;
constexpr std::size_t kMostNotes = 8192;

}  // namespace

void Survey::add(std::size_t stream, const measure::Note& note) {
  // Launches queued before the survey may have a share or be unmarked. A deep queue has only those, so in the end they
  // do.
  if (!note.assignment.is_native() || (!note.marked && !note.in_graph && samples_ < kPatientSamples)) {
    for (auto& notes : notes_) notes.clear();
    std::ranges::fill(marks_, 0);
    samples_with_marks_ = 0;
    return;
  }
  notes_[stream].push_back(note);
  if (note.marked) ++marks_[stream];
}

void Survey::sample(bool is_contended) {
  ++samples_;
  if (is_contended) ++contended_samples_;
  if (all_have_marks(kFewestMarks)) ++samples_with_marks_;
}

bool Survey::all_have_marks(std::size_t marks) const { return std::ranges::min(marks_) >= marks; }

std::optional<std::size_t> Survey::cycle_of(std::size_t stream) const {
  const std::vector<measure::Note>& notes = notes_[stream];
  const auto alike = [&](std::size_t a, std::size_t b) {
    return notes[a].kernel == notes[b].kernel && notes[a].shape.grid == notes[b].shape.grid;
  };
  // The longest proper prefix that also ends the first i + 1 launches, as in Knuth, Morris and Pratt's search.
  std::vector<std::size_t> border(notes.size());
  for (std::size_t i = 1, length = 0; i < notes.size(); ++i) {
    while (length > 0 && !alike(i, length)) length = border[length - 1];
    if (alike(i, length)) ++length;
    border[i] = length;
  }
  if (notes.empty() || 2 * border.back() < notes.size()) return std::nullopt;
  return notes.size() - border.back();
}

bool Survey::is_complete() const {
  if (samples_with_marks_ >= kPatientSamples) return true;
  if (samples_ < kFewestSamples || !all_have_marks(kMarksForCycle)) return false;
  for (std::size_t stream = 0; stream < notes_.size(); ++stream) {
    if (!cycle_of(stream)) return false;
  }
  return true;
}

bool Survey::has_doubled() {
  if (!all_have_marks(marks_to_double_)) return false;
  marks_to_double_ = 2 * std::ranges::min(marks_);
  return true;
}

bool Survey::is_hopeless() const {
  return std::ranges::any_of(notes_, [](const auto& notes) { return notes.size() > kMostNotes; });
}

}  // namespace elastic::schedule
