#pragma once

#include <cstddef>

#include "plan/scoring.h"

namespace elastic::plan {

/// Among more tenants, what one of them gains is lost in the noise.
inline constexpr std::size_t kMostToClimb = 4;

/// The best division that it finds, as far as the trials go.
Division divide_among_many(Scoring& scoring);

}  // namespace elastic::plan
