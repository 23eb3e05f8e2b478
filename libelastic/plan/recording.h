#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "plan/planner.h"
#include "support/result.h"

// A recording has a line of JSON for each turn of each of a process's planners.
namespace elastic::plan {

inline constexpr std::size_t kMostRecordingBytes = std::size_t{256} << 20;

/// With its line break.
std::string line_of(std::uint64_t planner, const Snapshot& snapshot, const Commands& commands);

/// Decides a recording's turns again.
class Replay {
 public:
  struct Turn {
    Time now{};
    std::vector<Explain> explanations;
    std::string difference;  ///< The first between the recorded commands and today's; empty if there is none.
  };

  /// Takes the lines in order.
  Result<Turn> decide(std::string_view line);

 private:
  std::map<std::uint64_t, Planner> planners_;
};

}  // namespace elastic::plan
