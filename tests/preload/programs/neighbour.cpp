// Another library in the process, built under several names. Each passes calls on to the next that has the function.

#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>

#define EXPORT extern "C" __attribute__((visibility("default")))

// It starts as the driver's names do, which takes another path through the hook of dlsym.
EXPORT void curious_chain() {
  std::printf(NAME " ");
  if (void* next = dlsym(RTLD_NEXT, "curious_chain")) reinterpret_cast<void (*)()>(next)();
}

EXPORT void chain() {
  std::printf(NAME " ");
  if (void* next = dlsym(RTLD_NEXT, "chain")) reinterpret_cast<void (*)()>(next)();
}

/// If this library was opened locally, only its own look-ups can find its functions.
EXPORT bool finds_by_default(const char* name) { return dlsym(RTLD_DEFAULT, name) != nullptr; }

#ifdef WRAPS_LAUNCHES
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORT CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                               unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** pointers,
                               void** extra) {
  std::puts("{\"shim_saw\": 1}");
  const auto next = reinterpret_cast<decltype(&cuLaunchKernel)>(dlsym(RTLD_NEXT, "cuLaunchKernel"));
  return next(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, pointers, extra);
}
#endif
