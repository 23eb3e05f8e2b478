#pragma once

#include <dlfcn.h>

#include "driver/lookup.h"

namespace elastic::interpose {

/// A library that is already in the process, or none. Look-ups search it and what it depends on.
class LoadedObject {
 public:
  explicit LoadedObject(const char* name)
      : handle_(name == nullptr || *name == '\0' ? nullptr : dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {}
  LoadedObject(const LoadedObject&) = delete;
  LoadedObject& operator=(const LoadedObject&) = delete;
  ~LoadedObject() {
    if (handle_ != nullptr) dlclose(handle_);
  }

  static LoadedObject holding(const void* address) {
    Dl_info info{};
    return LoadedObject(dladdr(address, &info) != 0 ? info.dli_fname : nullptr);
  }

  void* find(const char* symbol) const { return handle_ == nullptr ? nullptr : driver::real_dlsym()(handle_, symbol); }

  void* find(const char* symbol, const char* version) const {
    return handle_ == nullptr ? nullptr : dlvsym(handle_, symbol, version);
  }

 private:
  void* handle_;
};

}  // namespace elastic::interpose
