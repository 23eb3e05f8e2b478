// Makes a machine look as if it lacked the libraries whose names contain HIDDEN_LIBRARY.

#include <dirent.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) dirent* readdir(DIR* folder) {
  static const auto next = reinterpret_cast<decltype(&readdir)>(dlsym(RTLD_NEXT, "readdir"));
  const char* hidden = std::getenv("HIDDEN_LIBRARY");
  dirent* entry = next(folder);
  while (entry != nullptr && hidden != nullptr && std::strstr(entry->d_name, hidden) != nullptr) entry = next(folder);
  return entry;
}
