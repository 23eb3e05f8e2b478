#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "emulate/machine.h"

namespace elastic::tracer {

/// A parallel loop's iterations: `count` of them, from `first` on by `step`.
struct Loop {
  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 0;

  /// As GCC's runtime is told it. Unsigned bounds wrap in the same way.
  static Loop up_to(std::uint64_t first, std::uint64_t end, std::uint64_t step);
};

/// One thread of a team that is only pretended. A team with as many threads as a loop has iterations makes any one of
/// them a short run.
struct Member {
  std::uint64_t number = 0;
  std::uint64_t team = 1;
  std::optional<Loop> pending;  ///< That it has yet to ask its part of.

  // What it has done.
  bool divides_work = false;     ///< By the size of its team.
  std::uint64_t iterations = 0;  ///< Of its longest loop that the runtime was told of.
  std::uint64_t barriers = 0;
  std::uint64_t locks = 0;
  std::uint64_t tasks = 0;

  /// Its first iteration, and the one after its last, as GCC divides them.
  std::pair<std::uint64_t, std::uint64_t> part_of(std::uint64_t count) const;
};

/// The one that is being emulated.
inline Member* current_member = nullptr;

/// What each thread of a region runs.
using Body = void (*)(void*);

/// For the emulated thread: a region that is nested in its own is all its work.
void run_as_own_team(Body body, void* data, std::optional<Loop> loop);

/// Stands in for a function of OpenMP's runtime. Without a result, the real one runs after all.
using Answer = std::optional<std::uint64_t> (*)(Member&, const Machine&);
using Answers = std::unordered_map<Address, Answer>;

/// Calls `visit` with each function's name. Those that it leaves out work as they do outside any region.
void for_each_answer(const std::function<void(const std::string&, Answer)>& visit);

}  // namespace elastic::tracer
