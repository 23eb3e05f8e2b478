// Loads and unloads, and the look-ups that tell which kernel a handle stands for.

#include <algorithm>

#include "driver/api.h"
#include "interpose/hook.h"
#include "support/files.h"

namespace elastic::interpose {
namespace {

using registry::Module;
using runtime::Runtime;

constexpr std::uint64_t kLargestFile = std::uint64_t{1} << 30;

/// How a load names its image.
struct Given {
  const void* bytes = nullptr;
  const char* path = nullptr;
  bool preserved = false;
};

Result<image::Image> read(const Given& given) {
  if (given.path == nullptr) return image::read_memory(given.bytes);
  const auto bytes = read_whole_file(given.path, kLargestFile);
  return bytes ? image::read_bytes(*bytes) : bytes.error();
}

template <class Handle>
CUresult loaded(const Interception& next, CUresult status, Handle* handle, const Given& given) {
  if (status != CUDA_SUCCESS) return status;
  next.with_runtime([&](Runtime& runtime) {
    auto module = std::make_shared<Module>();
    if constexpr (std::is_same_v<Handle, CUlibrary>) {
      module->library = *handle;
    } else {
      driver::api().cuCtxGetCurrent(&module->context);
    }
    if (!runtime.is_off()) {
      if (given.preserved) {
        module->preserved = given.bytes;
      } else {
        module->image = read(given);
      }
    }
    runtime.registry().add_module(*handle, std::move(module));
  });
  return status;
}

template <class Handle>
CUresult unload(Hook hook, Handle handle) {
  const Interception next(hook);
  if (next.existing_runtime() != nullptr) {
    next.with_runtime([&](Runtime& runtime) {
      const auto paused = runtime.registry().pause_own_threads();
      runtime.registry().remove_module(handle);
    });
  }
  return next(handle);
}

/// Hands the call on, then tells the registry what it gave.
template <class Tell, class... Arguments>
CUresult look_up(Hook hook, const Tell& tell, Arguments... arguments) {
  const Interception next(hook);
  const CUresult status = next(arguments...);
  if (status == CUDA_SUCCESS) next.with_runtime([&](Runtime& runtime) { tell(runtime.registry()); });
  return status;
}

}  // namespace

ELASTIC_HOOK(cuModuleLoad, (CUmodule * module, const char* path)) {
  const Interception next(Hook::for_cuModuleLoad);
  return loaded(next, next(module, path), module, {.path = path});
}

ELASTIC_HOOK(cuModuleLoadData, (CUmodule * module, const void* bytes)) {
  const Interception next(Hook::for_cuModuleLoadData);
  return loaded(next, next(module, bytes), module, {bytes});
}

ELASTIC_HOOK(cuModuleLoadFatBinary, (CUmodule * module, const void* bytes)) {
  const Interception next(Hook::for_cuModuleLoadFatBinary);
  return loaded(next, next(module, bytes), module, {bytes});
}

ELASTIC_HOOK(cuModuleLoadDataEx,
             (CUmodule * module, const void* bytes, unsigned count, CUjit_option* options, void** values)) {
  const Interception next(Hook::for_cuModuleLoadDataEx);
  return loaded(next, next(module, bytes, count, options, values), module, {bytes});
}

ELASTIC_HOOK(cuLibraryLoadData, (CUlibrary * library, const void* bytes, CUjit_option* jit_options, void** jit_values,
                                 unsigned jit_count, CUlibraryOption* options, void** values, unsigned count)) {
  const Interception next(Hook::for_cuLibraryLoadData);
  const CUresult status = next(library, bytes, jit_options, jit_values, jit_count, options, values, count);
  bool preserved = false;
  for (unsigned i = 0; status == CUDA_SUCCESS && i < count; ++i) {
    preserved =
        preserved || (options[i] == CU_LIBRARY_BINARY_IS_PRESERVED && values != nullptr && values[i] != nullptr);
  }
  return loaded(next, status, library, {.bytes = bytes, .preserved = preserved});
}

ELASTIC_HOOK(cuLibraryLoadFromFile,
             (CUlibrary * library, const char* path, CUjit_option* jit_options, void** jit_values, unsigned jit_count,
              CUlibraryOption* options, void** values, unsigned count)) {
  const Interception next(Hook::for_cuLibraryLoadFromFile);
  return loaded(next, next(library, path, jit_options, jit_values, jit_count, options, values, count), library,
                {.path = path});
}

ELASTIC_HOOK(cuModuleUnload, (CUmodule module)) { return unload(Hook::for_cuModuleUnload, module); }

ELASTIC_HOOK(cuLibraryUnload, (CUlibrary library)) { return unload(Hook::for_cuLibraryUnload, library); }

ELASTIC_HOOK(cuModuleGetFunction, (CUfunction * function, CUmodule module, const char* name)) {
  const auto tell = [&](registry::Registry& registry) { registry.add_function(*function, module, name, false); };
  return look_up(Hook::for_cuModuleGetFunction, tell, function, module, name);
}

ELASTIC_HOOK(cuLibraryGetKernel, (CUkernel * kernel, CUlibrary library, const char* name)) {
  const auto tell = [&](registry::Registry& registry) { registry.add_function(*kernel, library, name, true); };
  return look_up(Hook::for_cuLibraryGetKernel, tell, kernel, library, name);
}

ELASTIC_HOOK(cuLibraryGetModule, (CUmodule * module, CUlibrary library)) {
  const auto tell = [&](registry::Registry& registry) { registry.add_module_of_library(*module, library); };
  return look_up(Hook::for_cuLibraryGetModule, tell, module, library);
}

ELASTIC_HOOK(cuKernelGetFunction, (CUfunction * function, CUkernel kernel)) {
  const auto tell = [&](registry::Registry& registry) { registry.add_function_of_kernel(*function, kernel); };
  return look_up(Hook::for_cuKernelGetFunction, tell, function, kernel);
}

}  // namespace elastic::interpose
