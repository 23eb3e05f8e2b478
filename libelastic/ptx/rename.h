#pragma once

#include <functional>
#include <map>
#include <string>

#include "ptx/syntax.h"

namespace elastic::ptx {

/// From old names to new ones.
using Renames = std::map<std::string, std::string, std::less<>>;

/// Renames functions and module variables wherever they are meant. Local names that hide them stay.
void rename(Module& module, const Renames& renames);

}  // namespace elastic::ptx
