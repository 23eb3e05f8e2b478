#pragma once

#include <vector>

#include "ptx/syntax.h"
#include "support/result.h"

namespace elastic::ptx {

/// Joins separately compiled modules into one, in which each name has one meaning. Debugging
/// information is dropped; a "debug" target stays, to tell how the units were built, and must go before assembling.
Result<Module> link(std::vector<Module> modules);

}  // namespace elastic::ptx
