#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace elastic {

/// Paths of `lib<stem>.so.N`, best first and without opening any: already in the process, beside this library, in the
/// toolkit and on the loader's path, then in NVIDIA's wheels.
std::vector<std::string> find_cuda_libraries(std::string_view stem);

/// The paths of the shared objects in this process whose file name starts with `prefix`.
std::vector<std::string> loaded_libraries(std::string_view prefix);

/// The file name of the shared object that is mapped at this address; empty if there is none.
std::string library_at(const void* address);

/// Whether an object in this process is linked to a library whose name starts with `prefix`.
bool is_needed_by_a_library(std::string_view prefix);

}  // namespace elastic
