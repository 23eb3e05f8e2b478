#pragma once

#include "plan/scoring.h"

namespace elastic::plan {

/// The best division that it finds, as far as the trials go.
Division divide_between_two(Scoring& scoring);

}  // namespace elastic::plan
