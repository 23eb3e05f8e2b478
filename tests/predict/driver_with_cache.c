/* A libcuda.so.1 that adds the size of the L2 cache to the fake driver, on which it depends for all the rest. */

#define _GNU_SOURCE
#include <cuda.h>
#include <dlfcn.h>

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) {
    *value = 1 << 24;
    return CUDA_SUCCESS;
  }
  CUresult (*fake)(int*, CUdevice_attribute, CUdevice) = dlsym(RTLD_NEXT, "cuDeviceGetAttribute");
  return fake(value, attribute, device);
}
