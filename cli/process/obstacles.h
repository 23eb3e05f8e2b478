#pragma once

#include <string>
#include <vector>

// What keeps the library from being active in a program, or from leaving it alone.
namespace elastic::cli {

/// Why the program's loader cannot take the library; empty if it can. It must then be left out of LD_PRELOAD, as such a
/// loader may refuse to run the program.
std::string why_loader_refuses(const std::string& command, const std::string& preload);

/// The lines of a summary for a run in which no process reported.
std::vector<std::string> why_not_active(const std::string& command);

}  // namespace elastic::cli
