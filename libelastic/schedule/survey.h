#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "measure/costs.h"

namespace elastic::schedule {

/// How many launches the stream repeats, give or take stray ones and whatever their grids. Empty if it shows no step.
std::optional<std::uint32_t> launches_per_step(std::span<const measure::Note> notes);

/// A first look at a stream that runs native, with a mark after each launch: what does it run, and for how long?
class Survey {
 public:
  static constexpr std::size_t kMostNotes = 8192;

  /// It takes no step for found in fewer than `fewest_notes`.
  explicit Survey(bool has_rivals, std::size_t fewest_notes = 0)
      : has_rivals_(has_rivals), fewest_notes_(fewest_notes) {}

  void add(const measure::Note& note);
  /// The ends of the rivals' launches tell when this stream's turns began.
  void add_rivals(const measure::Note& note);

  enum class Finding : std::uint8_t { none, early, complete };
  /// Once a turn of the planner. An early finding comes whenever the marks have doubled.
  Finding look();
  measure::Costs costs() const;

 private:
  bool is_usable(const measure::Note& note);

  bool has_rivals_;
  std::size_t fewest_notes_;
  std::vector<std::vector<measure::Note>> notes_{2};  ///< The stream's own, and its rivals' marks.
  std::size_t own_marks_ = 0;
  std::size_t looks_ = 0;
  std::size_t looks_with_marks_ = 0;  ///< Since both sides have had a few.
  std::size_t marks_to_double_ = 2;
  std::size_t notes_without_step_ = 0;
};

}  // namespace elastic::schedule
