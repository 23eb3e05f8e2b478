#pragma once

#include "plan/scoring.h"

namespace elastic::plan {

/// The best division that it finds, as far as the trials go.
std::optional<Division> divide_among_many(Scoring& scoring);

}  // namespace elastic::plan
