// A libcuda.so.1 that can be unloaded, which the fake driver's C++ runtime prevents.

#define EXPORT __attribute__((visibility("default")))

EXPORT int cuLaunchKernel(void) { return 0; }

EXPORT int cuGetProcAddress_v2(const char* name, void** function) {
  *function = name[0] == 'c' ? (void*)cuLaunchKernel : 0;
  return 0;
}
