#pragma once

#include <string>

#include "ptx/syntax.h"

namespace elastic::ptx {

/// Text that parses to the same tree.
std::string print(const Module& module);

}  // namespace elastic::ptx
