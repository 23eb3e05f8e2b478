#pragma once

#include <cstddef>
#include <set>
#include <vector>

#include "measure/costs.h"

namespace elastic::schedule {

/// A first look at streams that run native, with a mark after each launch: what do they run, and do they compete?
class Survey {
 public:
  explicit Survey(std::size_t streams) : notes_(streams), seen_(streams) {}

  void add(std::size_t stream, const measure::Note& note);

  /// One look at the streams' queues.
  void sample(bool several_have_work);

  bool is_complete() const;
  /// One stream has launched a great deal while another has not finished a few launches.
  bool is_hopeless() const;
  bool found_competition() const { return 4 * contended_samples_ >= samples_; }
  std::vector<measure::Costs> costs() const { return measure::Costs::from_turns(notes_); }

 private:
  struct Seen {
    std::set<const registry::Kernel*> kernels;
    std::size_t notes_until_last_new = 0;
    std::size_t marks = 0;
  };

  std::vector<std::vector<measure::Note>> notes_;
  std::vector<Seen> seen_;
  std::size_t samples_ = 0;
  std::size_t contended_samples_ = 0;
};

}  // namespace elastic::schedule
