#include "registry/modules.h"

namespace elastic::registry {

void Modules::add(const void* handle, std::shared_ptr<Module> module) { modules_[handle] = std::move(module); }

void Modules::add_alias(const void* handle, const void* library) {
  const auto found = modules_.find(library);
  if (found == modules_.end()) {
    modules_.erase(handle);
  } else {
    add(handle, found->second);
  }
}

bool Modules::add_function(const void* handle, const void* module, const char* name, bool is_library_kernel) {
  const auto found = modules_.find(module);
  return set_origin(handle, {found == modules_.end() ? nullptr : found->second, name, is_library_kernel});
}

bool Modules::add_function_of_kernel(const void* handle, const void* kernel) {
  const Origin* origin = find(kernel);
  if (origin == nullptr) return origins_.erase(handle) != 0;
  return set_origin(handle, {origin->module, origin->name, false});
}

const Origin* Modules::find(const void* function) const {
  const auto found = origins_.find(function);
  return found == origins_.end() ? nullptr : &found->second;
}

void Modules::remove(const void* handle) {
  const auto found = modules_.find(handle);
  // The driver refuses to unload a library through one of its modules.
  if (found == modules_.end() || (found->second->library != nullptr && found->second->library != handle)) return;
  found->second->loaded = false;
  forget_unloaded();
}

void Modules::remove_all_in(CUcontext context) {
  for (const auto& [handle, module] : modules_) {
    if (module->context == context) module->loaded = false;
  }
  forget_unloaded();
}

bool Modules::set_origin(const void* handle, Origin origin) {
  const auto [entry, added] = origins_.try_emplace(handle);
  const bool changed = !added && (entry->second.module != origin.module || entry->second.name != origin.name);
  entry->second = std::move(origin);
  return changed;
}

void Modules::forget_unloaded() {
  std::erase_if(modules_, [](const auto& entry) { return !entry.second->loaded; });
  std::erase_if(origins_, [](const auto& entry) { return entry.second.module && !entry.second.module->loaded; });
}

}  // namespace elastic::registry
