// The expert's alternative: a stream in each of two green contexts.
#pragma once

#include <cuda.h>

#include <array>

#include "tenant.cuh"

// Looked up through the runtime, so that the program starts on a machine without a driver.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned kVersion = 12050;
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, kVersion, cudaEnableDefault));
  check(function == nullptr ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS);
  return reinterpret_cast<Function*>(function);
}
#define DRIVER(name) driver_function<decltype(name)>(#name)

// The first has about `sms` SMs, and the second the rest.
inline std::array<cudaStream_t, 2> green_streams(unsigned sms) {
  CUdevResource whole{};
  std::array<CUdevResource, 2> parts{};
  unsigned groups = 1;
  check(DRIVER(cuDeviceGetDevResource)(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
  check(DRIVER(cuDevSmResourceSplitByCount)(&parts[0], &groups, &whole, &parts[1], 0, sms));
  std::array<cudaStream_t, 2> streams{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    CUdevResourceDesc description = nullptr;
    CUgreenCtx context = nullptr;
    check(DRIVER(cuDevResourceGenerateDesc)(&description, &parts[i], 1));
    check(DRIVER(cuGreenCtxCreate)(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    check(DRIVER(cuGreenCtxStreamCreate)(&streams[i], context, CU_STREAM_NON_BLOCKING, 0));
  }
  return streams;
}
