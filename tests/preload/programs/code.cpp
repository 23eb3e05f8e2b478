#include <algorithm>
#include <fstream>
#include <sstream>

#include "tests/preload/programs/program.h"
#include "tests/support/fake_driver/record.h"

namespace program {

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

CUfunction Code::function(const std::string& name) const {
  const std::string handle = option("handle", "kernel");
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
