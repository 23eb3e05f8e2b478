#pragma once

// The rows of hook_list.h that take or give back device memory, or say how much there is.

// clang-format off
#define ELASTIC_MEMORY_CALLS(ONE, BOTH)                                      \
  ONE(cuMemGetInfo_v2, 3020)                                                 \
  ONE(cuDeviceTotalMem_v2, 3020)                                             \
  ONE(cuMemAlloc_v2, 3020)                                                   \
  ONE(cuMemAllocPitch_v2, 3020)                                              \
  ONE(cuMemAllocManaged, 6000)                                               \
  ONE(cuMemFree_v2, 3020)                                                    \
  ONE(cuArrayCreate_v2, 3020)                                                \
  ONE(cuArray3DCreate_v2, 3020)                                              \
  ONE(cuArrayDestroy, 2000)                                                  \
  ONE(cuMipmappedArrayCreate, 5000)                                          \
  ONE(cuMipmappedArrayDestroy, 5000)                                         \
  ONE(cuMemCreate, 10020)                                                    \
  ONE(cuMemRelease, 10020)                                                   \
  ONE(cuMemRetainAllocationHandle, 11000)                                    \
  ONE(cuMemMap, 10020)                                                       \
  ONE(cuMemUnmap, 10020)                                                     \
  ONE(cuDeviceGetDefaultMemPool, 11020)                                      \
  ONE(cuDeviceGetMemPool, 11020)                                             \
  ONE(cuMemGetDefaultMemPool, 13000)                                         \
  ONE(cuMemGetMemPool, 13000)                                                \
  ONE(cuMemPoolCreate, 11020)                                                \
  ONE(cuMemPoolDestroy, 11020)                                               \
  ONE(cuMemPoolTrimTo, 11020)                                                \
  ONE(cuDeviceGraphMemTrim, 11040)

// These also queue work, and have the columns of forwarded_hook_list.h.
#define ELASTIC_ORDERED_MEMORY_CALLS(ONE, BOTH)                              \
  BOTH(cuMemAllocAsync, _ptsz, 11020, 11020, 3, 2)                           \
  BOTH(cuMemAllocFromPoolAsync, _ptsz, 11020, 11020, 4, 3)                   \
  BOTH(cuMemFreeAsync, _ptsz, 11020, 11020, 2, 1)                            \
  BOTH(cuGraphUpload, _ptsz, 11010, 11010, 2, 1)
// clang-format on
