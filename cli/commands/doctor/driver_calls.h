#pragma once

#include <cuda.h>

#include "support/result.h"

#define ELASTIC_PROGRAM_CALLS(X) \
  X(cuCtxSetCurrent)             \
  X(cuCtxSynchronize)            \
  X(cuDeviceGet)                 \
  X(cuDeviceGetAttribute)        \
  X(cuDeviceGetCount)            \
  X(cuDeviceGetName)             \
  X(cuDevicePrimaryCtxRetain)    \
  X(cuDriverGetVersion)          \
  X(cuEventCreate)               \
  X(cuEventRecord)               \
  X(cuEventSynchronize)          \
  X(cuGetErrorName)              \
  X(cuInit)                      \
  X(cuLaunchKernel)              \
  X(cuMemAlloc)                  \
  X(cuMemHostAlloc)              \
  X(cuMemcpyDtoHAsync)           \
  X(cuMemsetD8Async)             \
  X(cuModuleGetFunction)         \
  X(cuModuleLoadData)            \
  X(cuStreamCreate)              \
  X(cuStreamSynchronize)

namespace elastic::cli {

/// The driver as any program sees it, and so through a preloaded library's hooks, which driver::Api goes past.
struct DriverCalls {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define ELASTIC_MEMBER(name) decltype(&::name) name = nullptr;
  ELASTIC_PROGRAM_CALLS(ELASTIC_MEMBER)
#undef ELASTIC_MEMBER

  static Result<DriverCalls> load();

  /// Throws "`action`: CUDA_ERROR_..." for a failure.
  void check(CUresult status, const char* action) const;

  unsigned attribute_of(CUdevice device, CUdevice_attribute attribute) const;
};

}  // namespace elastic::cli
