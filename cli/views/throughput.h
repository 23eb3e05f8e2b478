#pragma once

#include <optional>
#include <vector>

#include "views/stream_history.h"

namespace elastic::cli::views {

/// The sum of the progress of a GPU's streams (STP), averaged over the time for which they competed. Taking turns
/// gives 1. Each is empty if it was never measured.
struct Throughput {
  std::optional<double> divided;
  std::optional<double> native;
};

Throughput throughput_of(const std::vector<StreamHistory>& histories);

}  // namespace elastic::cli::views
