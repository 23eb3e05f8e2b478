#pragma once

#include <string>

#include "tests/support/interpreter/random.h"

namespace elastic::property {

/// Code that sets %p from the ids of read_ids(), as a bounds check does. Its numbers lie on and beside the edges of
/// warps, where it is hardest to tell whether the lanes of a warp agree.
std::string write_id_condition(interpreter::Random& random);

}  // namespace elastic::property
