// Loads and unloads, and the look-ups that tell which kernel a handle stands for.

#include <algorithm>
#include <cstring>

#include "driver/api.h"
#include "driver/lookup.h"
#include "image/elf_file.h"
#include "interpose/hook.h"
#include "interpose/jit_log.h"
#include "interpose/jit_options.h"
#include "support/cuda_libraries.h"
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
  DriverOptions options;
};

bool is_cubin(const void* bytes) { return std::strncmp(static_cast<const char*>(bytes), ELFMAG, SELFMAG) == 0; }

Result<image::Image> read(const Given& given, const Options& options) {
  if (given.path == nullptr) {
    if (!is_cubin(given.bytes)) return image::read_memory(given.bytes);
    auto recalled = jit_log::recall({static_cast<const char*>(given.bytes), image::kMaxImageBytes}, options);
    return recalled ? *std::move(recalled) : image::read_memory(given.bytes);
  }
  const auto bytes = read_whole_file(given.path, kLargestFile);
  if (!bytes) return bytes.error();
  auto recalled = jit_log::recall(*bytes, options);
  return recalled ? *std::move(recalled) : image::read_bytes(*bytes);
}

void set_image(Module& module, const Given& given, const Options& options) {
  const image::JitOptions jit = given.options.for_assembler();
  if (given.preserved && jit == "" && !is_cubin(given.bytes)) {
    module.preserved = given.bytes;
    return;
  }
  module.image = read(given, options);
  if (module.image) module.image = image::assembled_with(*std::move(module.image), jit);
}

/// A default argument is evaluated in the hook, so `caller` is the hook's.
template <class Handle>
CUresult loaded(const Interception& next, CUresult status, Handle* handle, const Given& given,
                const void* caller = __builtin_return_address(0)) {
  if (status != CUDA_SUCCESS) return status;
  next.with_runtime([&](Runtime& runtime) {
    auto module = std::make_shared<Module>();
    module->owner = library_at(given.bytes);
    // cuBLAS and cuDNN unpack or generate images on the heap.
    if (module->owner.empty()) module->owner = library_at(caller);
    if constexpr (std::is_same_v<Handle, CUlibrary>) {
      module->library = *handle;
    } else {
      driver::api().cuCtxGetCurrent(&module->context);
    }
    if (!runtime.is_off()) set_image(*module, given, runtime.options());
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

/// Hands the call on, then tells the registry what it gave. Under lazy loading, this is when the code is loaded.
template <class Tell, class... Arguments>
CUresult look_up(Hook hook, const Tell& tell, Arguments... arguments) {
  const Interception next(hook);
  const CUresult status = next(arguments...);
  if (status == CUDA_SUCCESS) next.with_runtime([&](Runtime& runtime) { tell(runtime.registry()); });
  return status;
}

/// Names the handles that a module or library has listed. `room` may be more than it holds.
template <class Handle, class Owner>
void add_listed(registry::Registry& registry, const Handle* handles, unsigned room, Owner owner,
                const char* count_symbol, const char* name_symbol) {
  const auto get_count = reinterpret_cast<CUresult (*)(unsigned*, Owner)>(driver::find_symbol(count_symbol));
  const auto get_name = reinterpret_cast<CUresult (*)(const char**, Handle)>(driver::find_symbol(name_symbol));
  unsigned count = 0;
  if (get_count == nullptr || get_name == nullptr || get_count(&count, owner) != CUDA_SUCCESS) return;
  for (const Handle handle : std::span(handles, std::min(room, count))) {
    const char* name = nullptr;
    if (get_name(&name, handle) != CUDA_SUCCESS) continue;
    registry.add_function(handle, owner, name, std::is_same_v<Handle, CUkernel>);
  }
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
  return loaded(next, next(module, bytes, count, options, values), module,
                {.bytes = bytes, .options = {count, options, values}});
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
  return loaded(next, status, library,
                {.bytes = bytes, .preserved = preserved, .options = {jit_count, jit_options, jit_values}});
}

ELASTIC_HOOK(cuLibraryLoadFromFile,
             (CUlibrary * library, const char* path, CUjit_option* jit_options, void** jit_values, unsigned jit_count,
              CUlibraryOption* options, void** values, unsigned count)) {
  const Interception next(Hook::for_cuLibraryLoadFromFile);
  return loaded(next, next(library, path, jit_options, jit_values, jit_count, options, values, count), library,
                {.path = path, .options = {jit_count, jit_options, jit_values}});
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

ELASTIC_HOOK(cuFuncGetModule, (CUmodule * module, CUfunction function)) {
  const auto tell = [&](registry::Registry& registry) { registry.add_module_of_function(*module, function); };
  return look_up(Hook::for_cuFuncGetModule, tell, module, function);
}

ELASTIC_HOOK(cuModuleEnumerateFunctions, (CUfunction * functions, unsigned room, CUmodule module)) {
  const auto tell = [&](registry::Registry& registry) {
    add_listed(registry, functions, room, module, "cuModuleGetFunctionCount", "cuFuncGetName");
  };
  return look_up(Hook::for_cuModuleEnumerateFunctions, tell, functions, room, module);
}

ELASTIC_HOOK(cuLibraryEnumerateKernels, (CUkernel * kernels, unsigned room, CUlibrary library)) {
  const auto tell = [&](registry::Registry& registry) {
    add_listed(registry, kernels, room, library, "cuLibraryGetKernelCount", "cuKernelGetName");
  };
  return look_up(Hook::for_cuLibraryEnumerateKernels, tell, kernels, room, library);
}

}  // namespace elastic::interpose
