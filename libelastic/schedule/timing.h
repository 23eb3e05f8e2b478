#pragma once

#include <cstddef>
#include <vector>

#include "measure/costs.h"
#include "registry/context.h"

namespace elastic::schedule {

/// Has the streams take turns for a few launches, to learn what each takes alone. The survey's launches overlapped, and
/// it may take a short kernel for half as long, or a whole graph for nothing.
class Timing {
 public:
  /// The tenants must outlive it.
  Timing(registry::Turns& turns, std::vector<measure::Costs*> tenants);
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;
  ~Timing() { turns_.left = 0; }

  void add(std::size_t tenant, const measure::Note& note);
  bool is_complete() const;
  /// Replaces the estimates and returns true, if every stream has had its turns.
  bool apply() const;

 private:
  struct Stream {
    std::size_t wanted_notes = 0;
    std::size_t marks = 0;
    bool has_begun = false;
    bool has_ended = false;
  };

  registry::Turns& turns_;
  std::vector<measure::Costs*> tenants_;
  std::vector<Stream> streams_;
  std::vector<std::vector<measure::Note>> notes_;
};

/// Replaces a stream's estimates and returns true, if these are enough launches. It had the GPU to itself for them.
bool time_alone(measure::Costs& costs, const std::vector<measure::Note>& notes);

}  // namespace elastic::schedule
