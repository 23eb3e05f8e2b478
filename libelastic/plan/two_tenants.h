#pragma once

#include "plan/scoring.h"

namespace elastic::plan {

/// The best division that it finds, as far as the trials go.
Division divide_between_two(Scoring& scoring);

/// Asks for a few trials, beginning with the likeliest. False if the tenants wait for each other, which takes more.
bool divide_quickly(Scoring& scoring);

}  // namespace elastic::plan
