#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "measure/note.h"

namespace elastic::measure {

/// What launches of one kernel, on grids of about one size, take of the whole GPU.
struct Cost {
  std::shared_ptr<registry::Kernel> kernel;
  registry::Shape shape;
  GpuTime alone{};  ///< Of a launch of that shape.
  std::uint32_t launches = 0;
  std::uint32_t repeats = 1;  ///< As in its notes, which `launches` counts.
  bool in_graph = false;
  bool has_own_size = false;  ///< To the planner it is like a closed kernel: others can make room for it.
  /// What `alone` cannot exceed: at first, the time from one end in its stream to the next.
  GpuTime ceiling = GpuTime::max();

  GpuTime total() const { return alone * launches * repeats; }
};

/// One stream's kernels. Costs turn a mix of launches into an amount of work.
class Costs {
 public:
  /// Native kernels that fill the GPU take turns, so each has had it since the last one ended, in whichever stream.
  /// Takes each stream's notes in order, and gives its costs. A library's kernel may do unlike work on one grid, so its
  /// turns are averaged within each step. This quantile of the steps leaves out those in which the GPU was idle.
  static std::vector<Costs> from_turns(const std::vector<std::vector<Note>>& streams,
                                       std::vector<std::uint32_t> launches_per_step = {}, double quantile = 0.5);

  /// Replaces its times with those of launches that overlapped nothing.
  void take_times_of(const Costs& timed);

  /// Empty for a kernel not seen before.
  std::optional<GpuTime> of(const Note& note) const;

  /// Of a note.
  GpuTime mean() const;
  GpuTime longest() const;

  /// Those that took most of the stream's time come first.
  std::vector<Cost*> ranked();

  std::uint32_t launches_per_step = 1;  ///< In notes.

 private:
  using Key = std::pair<const registry::Kernel*, int>;
  static Key key_of(const Note& note);

  std::map<Key, Cost> by_kernel_;
};

}  // namespace elastic::measure
