// Libraries and their kernels, which belong to no context: each context gets a module when it first needs one.

#include "tests/support/fake_driver/objects.h"

namespace fake {
namespace {

struct Library {
  using Handle = CUlibrary;
  static constexpr const char* kKind = "library";
  Handle handle = nullptr;
  Image image;
  std::map<std::string, CUkernel> kernels;
};

struct Kernel {
  using Handle = CUkernel;
  static constexpr const char* kKind = "kernel";
  Handle handle = nullptr;
  CUlibrary library = nullptr;
  std::string name;
};

Module& module_in(Context& context, CUlibrary handle) {
  const Library& library = all<Library>().at(handle);
  const std::vector<Module*> loaded =
      all<Module>().where([&](const Module& module) { return module.library == handle && module.context == &context; });
  Module& module = loaded.empty() ? load_module(context, library.image) : *loaded.front();
  module.library = handle;
  return module;
}

CUlibrary load_library(const void* bytes) {
  Image image = read_image(bytes);
  Library& library = all<Library>().add();
  library.image = std::move(image);
  return library.handle;
}

}  // namespace

Function& function_in(Context& context, const void* handle) {
  if (all<Kernel>().was_given_out(handle)) {
    const Kernel& kernel = all<Kernel>().at(handle);
    return function_of(module_in(context, kernel.library), kernel.name);
  }
  Function& function = all<Function>().at(handle);
  require(function.module->context == &context, CUDA_ERROR_INVALID_HANDLE);
  return function;
}

FAKE_CALL(cuLibraryLoadData, 12000, (CUlibrary * library, const void* bytes), (library, bytes)) {
  *library = load_library(bytes);
}

FAKE_CALL(cuLibraryLoadFromFile, 12000, (CUlibrary * library, const char* path), (library, path)) {
  *library = load_library(read_file(path).c_str());
}

FAKE_CALL(cuLibraryUnload, 12000, (CUlibrary library), (library)) {
  all<Library>().remove(library);
  for (Module* module : all<Module>().where([&](const Module& each) { return each.library == library; })) {
    unload_module(*module);
  }
  all<Kernel>().remove_if([&](const Kernel& kernel) { return kernel.library == library; });
}

FAKE_CALL(cuLibraryGetKernel, 12000, (CUkernel * found, CUlibrary handle, const char* name), (found, handle, name)) {
  Library& library = all<Library>().at(handle);
  require(library.image.kernels.contains(name), CUDA_ERROR_NOT_FOUND);
  if (!library.kernels.contains(name)) {
    Kernel& kernel = all<Kernel>().add();
    kernel.library = handle;
    kernel.name = name;
    library.kernels[name] = kernel.handle;
  }
  *found = library.kernels[name];
}

FAKE_CALL(cuLibraryEnumerateKernels, 12040, (CUkernel * kernels, unsigned most, CUlibrary library),
          (kernels, most, library)) {
  for (const auto& [name, code] : all<Library>().at(library).image.kernels) {
    if (most-- == 0) break;
    body_cuLibraryGetKernel(kernels++, library, name.c_str());
  }
}

FAKE_CALL(cuLibraryGetKernelCount, 12040, (unsigned* count, CUlibrary library), (count, library)) {
  *count = all<Library>().at(library).image.kernels.size();
}

FAKE_CALL(cuKernelGetName, 12030, (const char** name, CUkernel kernel), (name, kernel)) {
  *name = all<Kernel>().at(kernel).name.c_str();
}

FAKE_CALL(cuLibraryGetModule, 12000, (CUmodule * module, CUlibrary library), (module, library)) {
  *module = module_in(current_context(), library).handle;
}

FAKE_CALL(cuLibraryGetManaged, 12000, (CUdeviceptr * address, std::size_t* bytes, CUlibrary library, const char* name),
          (address, bytes, library, name)) {
  *address = variable_of(module_in(current_context(), library), name, bytes);
}

FAKE_CALL(cuKernelGetFunction, 12000, (CUfunction * function, CUkernel kernel), (function, kernel)) {
  *function = function_in(current_context(), all<Kernel>().at(kernel).handle).handle;
}

}  // namespace fake
