#pragma once

#include <string>
#include <vector>

#include "terminal/command.h"

namespace elastic::cli {

/// Takes the options and runs the action that the arguments name, or prints the help. Returns the exit status.
int dispatch(const Command& root, std::vector<std::string> arguments);

}  // namespace elastic::cli
