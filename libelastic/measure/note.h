#pragma once

#include <memory>

#include "plan/assignment.h"
#include "plan/tuning.h"
#include "registry/kernel.h"

namespace elastic::measure {

/// A span of the GPU's time, or a moment of it counted from a context's first mark.
using GpuTime = plan::Duration;

/// One launch, as its stream saw it.
struct Note {
  std::shared_ptr<registry::Kernel> kernel;  ///< Null, inside a probe, for the event before a timed launch.
  registry::Shape shape;
  plan::Assignment assignment;
  bool took_turn = false;        ///< It overlapped no other launch that did.
  bool has_own_size = false;     ///< The program chose it, so the assignment did not apply.
  std::uint32_t repeats = 1;     ///< In a graph, one note stands for all launches of its kernel and shape.
  bool after_gap = false;        ///< Launches before this one went unnoted.
  bool in_graph = false;         ///< It cannot have an event of its own.
  bool marked = false;           ///< An event follows it.
  bool follows_closely = false;  ///< The mark before it was still pending when it got its own.
  GpuTime end{};                 ///< If it is marked, and once it has ended.
  bool timed = false;            ///< An event also precedes it.
  GpuTime begin{};               ///< If it is timed: when it came to the head of its stream.
};

}  // namespace elastic::measure
