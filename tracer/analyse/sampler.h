#pragma once

#include <cstdint>
#include <optional>

#include "emulate/team.h"
#include "record.h"

namespace elastic::tracer {

/// How far a pretended team may differ from the real one. A program may index arrays by a thread's number, or walk them
/// up to its team's size.
enum class Pretence : std::uint8_t { any_thread, first_threads, none };

/// A call of a region that is about to begin.
struct Subject {
  Body body = nullptr;
  void* data = nullptr;
  unsigned threads = 0;
  std::optional<Loop> loop;  ///< If it is given to the runtime with the region.
  const Answers* answers = nullptr;
  Address runtime = 0;  ///< Within the runtime's code.
  Pretence pretence = Pretence::any_thread;
  bool is_hurried = false;  ///< Samples have used up their time, so a long iteration is cut soon.
};

/// Finds a team so large that its threads are short, follows some of them, and scales them up to the whole. It changes
/// the program's memory.
Sample sample_of(const Subject& subject, const Mappings& mappings);

}  // namespace elastic::tracer
