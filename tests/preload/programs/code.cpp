#include <algorithm>
#include <fstream>
#include <sstream>
#include <vector>

#include "tests/preload/programs/program.h"
#include "tests/support/fake_driver/record.h"

namespace program {
namespace {

/// The list has more room than the driver fills.
template <class Handle, class Owner>
CUfunction find_in_list(CUresult (*enumerate)(Handle*, unsigned, Owner), CUresult (*get_name)(const char**, Handle),
                        Owner owner, const std::string& wanted) {
  std::vector<Handle> handles(64);
  check(enumerate(handles.data(), handles.size(), owner));
  return reinterpret_cast<CUfunction>(*std::ranges::find_if(handles, [&](Handle handle) {
    const char* name = nullptr;
    check(get_name(&name, handle));
    return name == wanted;
  }));
}

}  // namespace

Code::Code(const std::string& path) {
  const std::string call = option("load", "cuModuleLoad");
  std::string bytes = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  if (call == "cuModuleLoad") check(cuModuleLoad(&module_, path.c_str()));
  if (call == "cuModuleLoadData") check(cuModuleLoadData(&module_, bytes.c_str()));
  if (call == "cuModuleLoadDataEx") check(cuModuleLoadDataEx(&module_, bytes.c_str(), 0, nullptr, nullptr));
  if (call == "cuModuleLoadFatBinary") check(cuModuleLoadFatBinary(&module_, bytes.c_str()));
  if (call == "cuLibraryLoadFromFile") {
    check(cuLibraryLoadFromFile(&library_, path.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  }
  if (call == "cuLibraryLoadData") {
    check(cuLibraryLoadData(&library_, bytes.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  }
  if (call == "by_library") check(in_library<decltype(cuModuleLoadData)>("load_image")(&module_, bytes.c_str()));
  if (call == "from_library") {
    const auto hold = in_library<const void*(const void*, std::size_t)>("hold_image");
    check(cuModuleLoadData(&module_, hold(bytes.c_str(), bytes.size())));
  }
  if (call == "preserved") {
    const std::string& kept = fake::forever<std::string>() = bytes;
    CUlibraryOption preserved = CU_LIBRARY_BINARY_IS_PRESERVED;
    void* yes = &preserved;
    check(cuLibraryLoadData(&library_, kept.c_str(), nullptr, nullptr, 0, &preserved, &yes, 1));
  }
  // The driver has its own copy by now.
  std::ranges::fill(bytes, '?');
}

CUmodule Code::module() const {
  CUmodule module = module_;
  if (library_ != nullptr) check(cuLibraryGetModule(&module, library_));
  return module;
}

CUfunction Code::function(const std::string& name) const { return function(name, option("handle", "kernel")); }

CUfunction Code::function(const std::string& name, const std::string& handle) const {
  if (handle == "listed") {
    return library_ == nullptr ? find_in_list(cuModuleEnumerateFunctions, cuFuncGetName, module_, name)
                               : find_in_list(cuLibraryEnumerateKernels, cuKernelGetName, library_, name);
  }
  if (handle == "listed_in_module") return find_in_list(cuModuleEnumerateFunctions, cuFuncGetName, module(), name);
  CUfunction function = nullptr;
  if (library_ == nullptr || handle == "function_of_module") {
    check(cuModuleGetFunction(&function, module(), name.c_str()));
    return function;
  }
  CUkernel kernel = nullptr;
  check(cuLibraryGetKernel(&kernel, library_, name.c_str()));
  if (handle == "kernel") return reinterpret_cast<CUfunction>(kernel);
  check(cuKernelGetFunction(&function, kernel));
  return function;
}

void Code::unload() const { check(library_ != nullptr ? cuLibraryUnload(library_) : cuModuleUnload(module_)); }

}  // namespace program
