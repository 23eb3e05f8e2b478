#pragma once

#include <vector>

#include "ptx/syntax.h"
#include "support/result.h"

namespace elastic::ptx {

/// Joins separately compiled modules into one, in which each name has one meaning.
Result<Module> link(std::vector<Module> modules);

}  // namespace elastic::ptx
