// A program without CUDA that prints what its look-ups find. Usage: looks_up LIBRARY_TO_OPEN

#include <dlfcn.h>

#include <cstdio>
#include <initializer_list>

namespace {

void print_outcome(const char* name, const void* found) {
  const char* error = dlerror();
  std::printf("%s: %s, %s\n", name, found != nullptr ? "found" : "missing", error != nullptr ? "error" : "no error");
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  for (const char* name : {"chain", "curious_chain"}) {
    if (void* first = dlsym(RTLD_DEFAULT, name)) reinterpret_cast<void (*)()>(first)();
    std::puts("end");
  }
  void* local = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
  const auto finds_by_default = reinterpret_cast<bool (*)(const char*)>(dlsym(local, "finds_by_default"));
  for (const char* name : {"puts", "chain", "curious_chain", "absent", "cuAbsent", "cuLaunchKernel"}) {
    dlerror();
    print_outcome(name, dlsym(RTLD_DEFAULT, name));
    print_outcome(name, dlsym(local, name));
    std::printf("%s from inside: %s\n", name, finds_by_default(name) ? "found" : "missing");
  }
  std::puts(dlsym(local, "cuLaunchKernel") == nullptr ? dlerror() : "found");
}
