#pragma once

#include <link.h>

#include <string>
#include <string_view>
#include <vector>

namespace elastic {

/// Paths of `lib<stem>.so.N`, best first and without opening any: already in the process, beside this library, in the
/// toolkit and on the loader's path, then in NVIDIA's wheels.
std::vector<std::string> find_cuda_libraries(std::string_view stem);

/// Whether `test(dl_phdr_info)` holds for an object in this process. It runs under the loader's lock.
template <class Test>
bool any_loaded_object(Test test) {
  const auto visit = [](dl_phdr_info* object, std::size_t, void* erased) {
    return (*static_cast<Test*>(erased))(*object) ? 1 : 0;
  };
  return ::dl_iterate_phdr(visit, &test) != 0;
}

/// The paths of the shared objects in this process whose file name starts with `prefix`.
std::vector<std::string> loaded_libraries(std::string_view prefix);

/// The file name of the shared object that is mapped at this address; empty if there is none.
std::string library_at(const void* address);

/// The path of the file that is mapped at this address; empty if there is none. It is the kernel's name for the file,
/// which holds after a change of folder, and is marked once the file has been replaced.
std::string file_mapped_at(const void* address);

/// Whether an object in this process is linked to a library whose name starts with `prefix`.
bool is_needed_by_a_library(std::string_view prefix);

}  // namespace elastic
