#include "watch/runtime.h"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

namespace elastic::tracer {
namespace {

/// Null for the program itself.
void* library_holding(const void* address) {
  Dl_info info{};
  return ::dladdr(address, &info) != 0 ? ::dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

Runtime runtime_in(void* library) {
  Runtime runtime{library};
  runtime.level = reinterpret_cast<int (*)()>(runtime.find("omp_get_level"));
  runtime.most_threads = reinterpret_cast<int (*)()>(runtime.find("omp_get_max_threads"));
  runtime.global_thread = reinterpret_cast<std::int32_t (*)(void*)>(runtime.find("__kmpc_global_thread_num"));
  for_each_answer([&](const std::string& name, Answer answer) {
    // The program may reach a hook of ours in its place.
    for (void* function : {runtime.find(name.c_str()), ::dlsym(RTLD_DEFAULT, name.c_str())}) {
      if (function != nullptr) runtime.answers.emplace(reinterpret_cast<Address>(function), answer);
    }
  });
  ::dlerror();
  return runtime;
}

}  // namespace

const Runtime& Runtime::of(const char* name, const void* caller) {
  void* function = ::dlsym(RTLD_NEXT, name);
  if (void* own = function == nullptr ? library_holding(caller) : nullptr) function = ::dlsym(own, name);
  void* library = function == nullptr ? nullptr : library_holding(function);
  if (library == nullptr) {
    std::fprintf(stderr, "elastic: the program calls %s, but has no library that defines it\n", name);
    std::abort();
  }
  // Regions may still run while the program's own objects are destroyed.
  static auto& runtimes = *new std::map<void*, Runtime>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!runtimes.contains(library)) runtimes.emplace(library, runtime_in(library));
  return runtimes.at(library);
}

void* Runtime::find(const char* name) const { return ::dlsym(library, name); }

}  // namespace elastic::tracer
