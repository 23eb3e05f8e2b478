// Opens plug-ins that each bring an NVRTC, and prints which one answers by each route.

#include <dlfcn.h>

#include <cstdio>
#include <vector>

namespace {

using Compile = int (*)(void*, int, const char* const*);

template <class Function>
Function find(void* handle, const char* name) {
  return reinterpret_cast<Function>(dlsym(handle, name));
}

}  // namespace

int main(int count, char** arguments) {
  std::vector<void*> plug_ins;
  for (int i = 1; i < count; ++i) plug_ins.push_back(dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL));
  for (void* plug_in : plug_ins) {
    if (plug_in == nullptr) return 1;
    std::printf("{\"linked\": %d, \"pointer\": %d, \"dlsym\": %d, \"global\": %d}\n",
                find<int (*)()>(plug_in, "call")(), find<Compile (*)()>(plug_in, "address")()(nullptr, 0, nullptr),
                find<Compile>(plug_in, "nvrtcCompileProgram")(nullptr, 0, nullptr),
                static_cast<int>(dlsym(RTLD_DEFAULT, "nvrtcCompileProgram") != nullptr));
  }
}
