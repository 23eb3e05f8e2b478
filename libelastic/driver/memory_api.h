#pragma once

#include <cuda.h>

#define ELASTIC_MEMORY_FUNCTIONS(X) \
  X(cuDeviceGetGraphMemAttribute)   \
  X(cuDeviceGetMemPool)             \
  X(cuDeviceGraphMemTrim)           \
  X(cuDeviceTotalMem)               \
  X(cuGraphMemAllocNodeGetParams)   \
  X(cuGraphMemFreeNodeGetParams)    \
  X(cuMemFreeAsync)                 \
  X(cuMemPoolGetAttribute)          \
  X(cuMemPoolTrimTo)

namespace elastic::driver {

/// The entry points that only limits need. One that the driver lacks gives CUDA_ERROR_NOT_SUPPORTED.
struct MemoryApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define ELASTIC_MEMBER(name) decltype(&::name) name = nullptr;
  ELASTIC_MEMORY_FUNCTIONS(ELASTIC_MEMBER)
#undef ELASTIC_MEMBER
};

/// It takes the loader's lock.
MemoryApi find_memory_api();

}  // namespace elastic::driver
