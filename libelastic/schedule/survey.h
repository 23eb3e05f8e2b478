#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "measure/costs.h"

namespace elastic::schedule {

/// A first look at streams that run native, with a mark after each launch: what do they run, and do they compete?
class Survey {
 public:
  explicit Survey(std::size_t streams) : notes_(streams), marks_(streams) {}

  void add(std::size_t stream, const measure::Note& note);

  /// One look at the streams' queues.
  void sample(bool is_contended);

  bool is_complete() const;
  /// Whether every stream has twice the marks that it had when this last returned true.
  bool has_doubled();
  /// One stream has launched a great deal while another has not finished a few launches.
  bool is_hopeless() const;
  bool found_competition() const { return 4 * contended_samples_ >= samples_; }
  std::vector<measure::Costs> costs() const { return measure::Costs::from_turns(notes_); }
  /// The length of the sequence of launches that the stream has repeated; empty if it has not.
  std::optional<std::size_t> cycle_of(std::size_t stream) const;

 private:
  bool all_have_marks(std::size_t marks) const;

  std::vector<std::vector<measure::Note>> notes_;
  std::vector<std::size_t> marks_;
  std::size_t samples_with_marks_ = 0;  ///< Since every stream has had a few.
  std::size_t marks_to_double_ = 2;
  std::size_t samples_ = 0;
  std::size_t contended_samples_ = 0;
};

}  // namespace elastic::schedule
