#pragma once

#include <string>
#include <vector>

#include "commands/compare/outputs.h"
#include "terminal/terminal.h"

namespace elastic::cli {

/// The runs of one kind.
struct Series {
  double warm_up_seconds = 0;
  std::vector<double> seconds;
  std::vector<double> joules;  ///< Of the runs in which the counters moved.
};

/// What `elastic compare` found, in two pairs of runs or more.
struct Comparison {
  Series native;
  Series elastic;
  OutputVerdict output;
  std::vector<std::string> summary;  ///< Of the elastic warm-up.
};

std::string as_text(const Comparison& comparison, const Terminal& terminal);
std::string as_json(const Comparison& comparison);

}  // namespace elastic::cli
