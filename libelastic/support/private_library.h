#pragma once

#include <string>

namespace elastic {

/// As dlopen, for a library that the program may later bring in another version. The loader keeps one library for each
/// soname, so one that was not in the process gives its soname up. Null on failure, with the cause in dlerror.
void* open_privately(const std::string& path);

}  // namespace elastic
