#include "schedule/survey.h"

#include <algorithm>
#include <map>
#include <utility>

namespace elastic::schedule {
namespace {

using measure::Note;

constexpr std::size_t kFewestMarks = 4;
// Fewer may all be of one kernel that a longer step launches several times.
constexpr std::size_t kMarksForStep = 10;
constexpr std::size_t kPatientLooks = 300;
// A probe marks fewer launches once more than this are pending, so to start again would not get further.
constexpr std::size_t kMarksInRow = 96;
// Of a step's launches: so many may be strays.
constexpr std::size_t kOneStrayIn = 8;
constexpr std::size_t kMostLaunchesOfRarest = 8;

/// The distance at which these places repeat, if most are about that far from the one `stride` later.
std::optional<std::size_t> period_of(const std::vector<std::size_t>& places, std::size_t stride) {
  std::vector<std::size_t> gaps;
  for (std::size_t i = stride; i < places.size(); ++i) gaps.push_back(places[i] - places[i - stride]);
  if (gaps.size() < stride) return std::nullopt;
  std::ranges::sort(gaps);
  const std::size_t period = gaps[(gaps.size() - 1) / 2];
  const auto unlike = std::ranges::count_if(
      gaps, [period](std::size_t gap) { return std::max(gap, period) - std::min(gap, period) > period / kOneStrayIn; });
  return static_cast<std::size_t>(unlike) <= gaps.size() / kOneStrayIn ? std::optional(period) : std::nullopt;
}

}  // namespace

/// A step is as long as the longest period of any kernel, or of any kernel on one grid, that holds from the first notes
/// to the last.
std::optional<std::uint32_t> launches_per_step(std::span<const Note> notes) {
  std::map<std::pair<const registry::Kernel*, std::uint64_t>, std::vector<std::size_t>> places;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    for (const std::uint64_t blocks : {std::uint64_t{0}, notes[i].shape.grid.size()})
      places[{notes[i].kernel.get(), blocks}].push_back(i);
  }
  std::size_t longest = 0;
  std::size_t strays = 0;
  for (const auto& [kernel, its] : places) {
    std::optional<std::size_t> period;
    for (std::size_t stride = 1; !period && stride <= kMostLaunchesOfRarest; ++stride) period = period_of(its, stride);
    const std::size_t outside = std::max(its.front(), notes.size() - 1 - its.back());
    if (period && 2 * *period <= notes.size() && outside <= *period + *period / kOneStrayIn)
      longest = std::max(longest, *period);
    // Kernels that have only just begun may be the start of a longer step.
    if (kernel.second == 0 && 2 * its.front() >= notes.size()) ++strays;
  }
  if (longest == 0 || strays != 0) return std::nullopt;
  // The last two must be of the same kernels, which a period by chance does not give.
  std::map<const registry::Kernel*, int> surplus;
  for (std::size_t i = 1; i <= 2 * longest; ++i) surplus[notes[notes.size() - i].kernel.get()] += i <= longest ? 1 : -1;
  for (const auto& [kernel, more] : surplus) strays += std::max(more, 0);
  return strays > longest / kOneStrayIn ? std::nullopt : std::optional(static_cast<std::uint32_t>(longest));
}

/// Launches queued before the survey may have a share or be unmarked. A deep queue has only those, so in the end they
/// do.
bool Survey::is_usable(const Note& note) {
  const bool may_lack_mark = note.in_graph || looks_ >= kPatientLooks || own_marks_ >= kMarksInRow;
  if (note.assignment.is_native() && (note.marked || may_lack_mark)) return true;
  for (std::vector<Note>& notes : notes_) notes.clear();
  own_marks_ = looks_with_marks_ = notes_without_step_ = 0;
  return false;
}

void Survey::add(const Note& note) {
  if (!is_usable(note)) return;
  notes_[0].push_back(note);
  if (note.marked) ++own_marks_;
}

void Survey::add_rivals(const Note& note) {
  if (!is_usable(note) || !note.marked) return;
  // Of the marks since the stream's own last one, only the latest can begin a turn.
  std::vector<Note>& marks = notes_[1];
  const bool is_spare = marks.size() >= kMostNotes && (notes_[0].empty() || marks.back().end > notes_[0].back().end);
  (is_spare ? marks.back() : marks.emplace_back()) = {.marked = true, .end = note.end};
}

Survey::Finding Survey::look() {
  ++looks_;
  const std::size_t marks = has_rivals_ ? std::min(own_marks_, notes_[1].size()) : own_marks_;
  if (marks >= kFewestMarks) ++looks_with_marks_;
  if (notes_[0].size() >= kMostNotes || looks_with_marks_ >= kPatientLooks) return Finding::complete;
  if (marks >= kMarksForStep && (looks_ >= plan::kFewestLooks || notes_[0].size() >= plan::kLaunchesForLooks) &&
      notes_[0].size() > std::max(fewest_notes_, notes_without_step_ + notes_without_step_ / kOneStrayIn)) {
    if (launches_per_step(notes_[0])) return Finding::complete;
    notes_without_step_ = notes_[0].size();
  }
  if (marks < marks_to_double_) return Finding::none;
  marks_to_double_ = 2 * marks;
  return Finding::early;
}

measure::Costs Survey::costs() const {
  return std::move(measure::Costs::from_turns(notes_, {launches_per_step(notes_[0]).value_or(1)}).front());
}

}  // namespace elastic::schedule
