#pragma once

#include <cstddef>
#include <vector>

#include "registry/context.h"
#include "schedule/plan_lookup.h"

namespace elastic::schedule {

/// Has the streams take turns for a few launches, to learn what each takes alone. The survey's launches overlapped, and
/// it may take a short kernel for half as long, or a whole graph for nothing.
class Timing {
 public:
  Timing(registry::Turns& turns, const std::vector<Surveyed>& tenants);
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;
  ~Timing() { turns_.left = 0; }

  void add(std::size_t tenant, const measure::Note& note);
  bool is_complete() const;
  bool has_seen_all() const;
  /// Replaces the estimates, if every stream has had its turns.
  void apply(std::vector<Surveyed>& tenants) const;

 private:
  struct Stream {
    std::size_t wanted_notes = 0;
    std::size_t marks = 0;
    bool has_begun = false;
    bool has_ended = false;
  };

  registry::Turns& turns_;
  std::vector<Stream> streams_;
  std::vector<std::vector<measure::Note>> notes_;
};

}  // namespace elastic::schedule
