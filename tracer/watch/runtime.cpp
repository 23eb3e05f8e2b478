#include "watch/runtime.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

#include "watch/hook_list.h"

namespace elastic::tracer {
namespace {

struct Caller {
  Range code;
  const Runtime* runtime;
};

/// Of GCC's functions, or of LLVM's.
struct Family {
  std::atomic<const Runtime*> global{nullptr};  ///< For the whole process.
  std::mutex mutex;
  std::map<void*, Runtime> by_library;
  std::vector<Caller> callers;
};

/// Null for the program itself.
void* library_holding(const void* address) {
  Dl_info info{};
  return address != nullptr && ::dladdr(address, &info) != 0 ? ::dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                                                             : nullptr;
}

Runtime runtime_in(void* library) {
  Runtime runtime;
  for (const char* name : kHooked) runtime.hooked[name] = ::dlsym(library, name);
  runtime.level = reinterpret_cast<int (*)()>(::dlsym(library, "omp_get_level"));
  runtime.most_threads = reinterpret_cast<int (*)()>(::dlsym(library, "omp_get_max_threads"));
  runtime.global_thread = reinterpret_cast<std::int32_t (*)(void*)>(::dlsym(library, "__kmpc_global_thread_num"));
  for_each_answer([&](const std::string& name, Answer answer) {
    // The program may reach a hook of ours in its place.
    for (void* function : {::dlsym(library, name.c_str()), ::dlsym(RTLD_DEFAULT, name.c_str())}) {
      if (function != nullptr) runtime.answers.emplace(reinterpret_cast<Address>(function), answer);
    }
  });
  ::dlerror();
  return runtime;
}

const Runtime& find_runtime(Family& family, const char* name, const void* caller) {
  void* global = ::dlsym(RTLD_NEXT, name);
  void* own = global == nullptr ? library_holding(caller) : nullptr;
  void* library = library_holding(own == nullptr ? global : ::dlsym(own, name));
  if (library == nullptr) {
    std::fprintf(stderr, "elastic: the program calls %s, but has no library that defines it\n", name);
    std::abort();
  }
  Runtime found = runtime_in(library);
  const Mappings mappings;
  const std::lock_guard lock(family.mutex);
  const Runtime& runtime = family.by_library.try_emplace(library, std::move(found)).first->second;
  if (global != nullptr) family.global = &runtime;
  // A barrier that is a body's last jump seems to be called by the runtime.
  for (const void* code : {caller, reinterpret_cast<const void*>(runtime.level)}) {
    if (const Mapping* mapping = mappings.at(reinterpret_cast<Address>(code)))
      family.callers.push_back({*mapping, &runtime});
  }
  return runtime;
}

}  // namespace

const Runtime& Runtime::of(std::string_view name, const void* caller) {
  // Regions may still run while the program's own objects are destroyed.
  static auto& families = *new std::array<Family, 2>;
  Family& family = families[name.starts_with("GOMP") ? 0 : 1];
  if (const Runtime* runtime = family.global) return *runtime;
  {
    const std::lock_guard lock(family.mutex);
    for (const auto& [code, runtime] : family.callers) {
      if (code.holds(reinterpret_cast<Address>(caller))) return *runtime;
    }
  }
  return find_runtime(family, name.data(), caller);
}

}  // namespace elastic::tracer
