#pragma once

#include <cuda.h>

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "image/image.h"
#include "support/result.h"

namespace elastic::registry {

/// A CUmodule or CUlibrary of the program's.
struct Module {
  CUlibrary library = nullptr;
  CUcontext context = nullptr;  ///< Of a CUmodule, which ends with it.

  /// The file name of the shared object that held the image, or else of the one that loaded it. Empty for the program.
  std::string owner;
  const void* loaded_from = nullptr;  ///< Of an adopted module. It is compared, and never read.
  bool is_adopted = false;  ///< We did not see it being loaded. It serves the one kernel that `loaded_from` is.
  bool is_private = false;  ///< Nor will we see it being unloaded. It is closed, and serves one kernel.
  /// Bytes that the program keeps while the module is loaded. Most are never launched from, so they are read on demand.
  const void* preserved = nullptr;
  /// Set before any of its kernels is registered.
  Result<image::Image> image;

  /// Cleared, under Registry::lifetimes(), before the driver unloads it.
  std::atomic<bool> loaded{true};
};

/// Where a CUfunction or CUkernel came from.
struct Origin {
  std::shared_ptr<Module> module;
  std::string name;
  bool is_library_kernel = false;
};

/// Follows the handles that the driver gives out. The registry's lock guards it.
class Modules {
 public:
  void add(const void* handle, std::shared_ptr<Module> module);
  void add_alias(const void* handle, const void* library);

  /// These return whether the handle meant something else before.
  bool add_function(const void* handle, const void* module, const char* name, bool is_library_kernel);
  bool add_function_of_kernel(const void* handle, const void* kernel);

  const Origin* find(const void* function) const;

  void remove(const void* handle);
  void remove_all_in(CUcontext context);

 private:
  bool set_origin(const void* handle, Origin origin);
  void forget_unloaded();

  std::unordered_map<const void*, std::shared_ptr<Module>> modules_;
  std::unordered_map<const void*, Origin> origins_;
};

}  // namespace elastic::registry
