// The two ways in which a program reaches NVRTC and nvJitLink: dlsym, and direct linking.

#include <link.h>

#include <array>
#include <atomic>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "interpose/compilers.h"
#include "interpose/loaded_object.h"

namespace elastic::interpose::compilers {
namespace {

/// Definitions of one function that dlsym can stand in for. Any more are handed out as they are, and go unseen.
constexpr std::size_t kStandIns = 16;

/// A plain function for each target, since the caller passes nothing that tells them apart.
template <auto follow>
struct StandIns;

template <class... Arguments, int (*follow)(void*, Arguments...)>
struct StandIns<follow> {
  static void* claim(void* target) { return claim_among(target, std::make_index_sequence<kStandIns>()); }

 private:
  template <std::size_t slot>
  static int stand_in(Arguments... arguments) {
    return follow(targets[slot].load(), arguments...);
  }

  template <std::size_t... slots>
  static void* claim_among(void* target, std::index_sequence<slots...> /*all*/) {
    constexpr std::array kFunctions = {stand_in<slots>...};
    for (std::size_t slot = 0; slot < kStandIns; ++slot) {
      void* holder = nullptr;
      if (targets[slot].compare_exchange_strong(holder, target) || holder == target) {
        return reinterpret_cast<void*>(kFunctions[slot]);
      }
    }
    return target;
  }

  static inline constinit std::array<std::atomic<void*>, kStandIns> targets{};
};

struct Followed {
  std::string_view name;
  void* (*claim)(void* target);
};

constexpr std::array<Followed, 6> kFollowed = {{
    {"nvrtcCompileProgram", StandIns<compile_program>::claim},
    {"nvJitLinkCreate", StandIns<create_link>::claim},
    {"nvJitLinkAddData", StandIns<add_data>::claim},
    {"nvJitLinkAddFile", StandIns<add_file>::claim},
    {"nvJitLinkComplete", StandIns<complete_link>::claim},
    {"nvJitLinkDestroy", StandIns<destroy_link>::claim},
}};

const Followed* find_followed(std::string_view symbol) {
  // nvJitLink.h turns nvJitLinkCreate into, say, __nvJitLinkCreate_12_4.
  if (symbol.starts_with("__nvJitLink")) symbol = symbol.substr(2, symbol.find('_', 2) - 2);
  for (const Followed& followed : kFollowed) {
    if (followed.name == symbol) return &followed;
  }
  return nullptr;
}

void* find_in_any_object(const char* symbol, const char* version) {
  // The loader may not be entered while it lists its objects.
  std::vector<std::string> names;
  const auto list = [](dl_phdr_info* object, std::size_t, void* into) {
    static_cast<std::vector<std::string>*>(into)->emplace_back(object->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(list, &names);
  const void* ours = dlvsym(RTLD_DEFAULT, symbol, version);
  for (const std::string& name : names) {
    void* found = LoadedObject(name.c_str()).find(symbol, version);
    if (found != nullptr && found != ours) return found;
  }
  return nullptr;
}

/// What the loader would have bound the caller to, without us.
void* definition_for(const void* caller, const char* symbol, const char* version) {
  if (void* global = dlvsym(RTLD_NEXT, symbol, version)) return global;
  void* needed = LoadedObject::holding(caller).find(symbol, version);
  if (needed != nullptr && needed != dlvsym(RTLD_DEFAULT, symbol, version)) return needed;
  // After a tail call, or through a pointer, the caller is not who linked the library. Its version is also its name,
  // unless a Python wheel renamed it.
  if (void* named = LoadedObject(version).find(symbol, version)) return named;
  return find_in_any_object(symbol, version);
}

template <class... Arguments>
int call_linked(int (*follow)(void*, Arguments...), const void* caller, const char* symbol, const char* version,
                Arguments... arguments) {
  constexpr int kInternalError = 6;  // A failure in both libraries.
  void* target = definition_for(caller, symbol, version);
  return target == nullptr ? kInternalError : follow(target, arguments...);
}

}  // namespace

bool is_followed(const char* symbol) { return find_followed(symbol) != nullptr; }

void* stand_in_for(const char* symbol, void* target) {
  return target == nullptr ? nullptr : find_followed(symbol)->claim(target);
}

// Each export has the symbol version of one major release, so the loader tells us which the caller was linked with.
// None is a default version: dlsym does not see them, and a release that is not listed goes past us.
#define ELASTIC_LINKED(symbol, library, major, follow, parameters, ...)                                   \
  extern "C" __attribute__((visibility("default"))) int linked_##symbol##_##major parameters {            \
    return call_linked(follow, __builtin_return_address(0), #symbol, library ".so." #major, __VA_ARGS__); \
  }                                                                                                       \
  asm(".symver linked_" #symbol "_" #major ", " #symbol "@" library ".so." #major);

#define ELASTIC_NVRTC(major)                                              \
  ELASTIC_LINKED(nvrtcCompileProgram, "libnvrtc", major, compile_program, \
                 (void* program, int count, const char* const* options), program, count, options)

#define ELASTIC_NVJITLINK(major, minor)                                                                                \
  ELASTIC_LINKED(__nvJitLinkCreate_##major##_##minor, "libnvJitLink", major, create_link,                              \
                 (void** link, unsigned count, const char** options), link, count, options)                            \
  ELASTIC_LINKED(__nvJitLinkAddData_##major##_##minor, "libnvJitLink", major, add_data,                                \
                 (void* link, int type, const void* data, std::size_t size, const char* name), link, type, data, size, \
                 name)                                                                                                 \
  ELASTIC_LINKED(__nvJitLinkAddFile_##major##_##minor, "libnvJitLink", major, add_file,                                \
                 (void* link, int type, const char* path), link, type, path)                                           \
  ELASTIC_LINKED(__nvJitLinkComplete_##major##_##minor, "libnvJitLink", major, complete_link, (void* link), link)      \
  ELASTIC_LINKED(__nvJitLinkDestroy_##major##_##minor, "libnvJitLink", major, destroy_link, (void** link), link)

// clang-format off
#define ELASTIC_RELEASE(major)                                                                                   \
  ELASTIC_NVRTC(major)                                                                                           \
  ELASTIC_NVJITLINK(major, 0) ELASTIC_NVJITLINK(major, 1) ELASTIC_NVJITLINK(major, 2) ELASTIC_NVJITLINK(major, 3) \
  ELASTIC_NVJITLINK(major, 4) ELASTIC_NVJITLINK(major, 5) ELASTIC_NVJITLINK(major, 6) ELASTIC_NVJITLINK(major, 7) \
  ELASTIC_NVJITLINK(major, 8) ELASTIC_NVJITLINK(major, 9)
// clang-format on

ELASTIC_RELEASE(12)
ELASTIC_RELEASE(13)

}  // namespace elastic::interpose::compilers
