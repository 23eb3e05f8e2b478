#pragma once

#include "interpose/graph_hook_list.h"

#include "interpose/source_hook_list.h"

// Every driver function that we catch. A row gives the exported symbol, then the name and the CUDA version under which
// cuGetProcAddress hands it out.
//
// ONE(symbol, name, version) is a single function. BOTH(symbol, suffix, name, version, its version) also has a form for
// per-thread default streams, whose symbol ends in the suffix.

// clang-format off
#define ELASTIC_INSPECTED_CALLS(ONE, BOTH)                                   \
  ONE(cuGetProcAddress, "cuGetProcAddress", 11030)                           \
  ONE(cuGetProcAddress_v2, "cuGetProcAddress", 12000)                        \
  BOTH(cuLaunchKernel, _ptsz, "cuLaunchKernel", 4000, 7000)                  \
  BOTH(cuLaunchKernelEx, _ptsz, "cuLaunchKernelEx", 11060, 11060)            \
  BOTH(cuLaunchCooperativeKernel, _ptsz, "cuLaunchCooperativeKernel", 9000, 9000) \
  ONE(cuModuleLoad, "cuModuleLoad", 2000)                                    \
  ONE(cuModuleLoadData, "cuModuleLoadData", 2000)                            \
  ONE(cuModuleLoadDataEx, "cuModuleLoadDataEx", 2010)                        \
  ONE(cuModuleLoadFatBinary, "cuModuleLoadFatBinary", 2000)                  \
  ONE(cuModuleUnload, "cuModuleUnload", 2000)                                \
  ONE(cuModuleGetFunction, "cuModuleGetFunction", 2000)                      \
  ONE(cuLibraryLoadData, "cuLibraryLoadData", 12000)                         \
  ONE(cuLibraryLoadFromFile, "cuLibraryLoadFromFile", 12000)                 \
  ONE(cuLibraryUnload, "cuLibraryUnload", 12000)                             \
  ONE(cuLibraryGetKernel, "cuLibraryGetKernel", 12000)                       \
  ONE(cuLibraryGetModule, "cuLibraryGetModule", 12000)                       \
  ONE(cuKernelGetFunction, "cuKernelGetFunction", 12000)                     \
  ONE(cuCtxDestroy, "cuCtxDestroy", 2000)                                    \
  ONE(cuCtxDestroy_v2, "cuCtxDestroy", 4000)                                 \
  ONE(cuCtxDetach, "cuCtxDetach", 2000)                                      \
  ONE(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain", 7000)            \
  ONE(cuDevicePrimaryCtxReset, "cuDevicePrimaryCtxReset", 7000)              \
  ONE(cuDevicePrimaryCtxReset_v2, "cuDevicePrimaryCtxReset", 11000)          \
  ONE(cuDevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease", 7000)          \
  ONE(cuDevicePrimaryCtxRelease_v2, "cuDevicePrimaryCtxRelease", 11000)      \
  BOTH(cuStreamBeginCapture, _ptsz, "cuStreamBeginCapture", 10000, 10000)    \
  BOTH(cuStreamBeginCapture_v2, _ptsz, "cuStreamBeginCapture", 10010, 10010) \
  BOTH(cuStreamBeginCaptureToGraph, _ptsz, "cuStreamBeginCaptureToGraph", 12030, 12030) \
  BOTH(cuStreamEndCapture, _ptsz, "cuStreamEndCapture", 10000, 10000)

// These may be queued in pieces.
#define ELASTIC_COPY_CALLS(ONE, BOTH)                                        \
  BOTH(cuMemcpyAsync, _ptsz, "cuMemcpyAsync", 4000, 7000)                    \
  BOTH(cuMemcpyHtoDAsync_v2, _ptsz, "cuMemcpyHtoDAsync", 3020, 7000)         \
  BOTH(cuMemcpyDtoHAsync_v2, _ptsz, "cuMemcpyDtoHAsync", 3020, 7000)

// These queue work that ends by itself. They only pass the gate.
#define ELASTIC_QUEUEING_CALLS(ONE, BOTH)                                    \
  BOTH(cuStreamWaitEvent, _ptsz, "cuStreamWaitEvent", 3020, 7000)            \
  BOTH(cuMemcpy, _ptds, "cuMemcpy", 4000, 7000)                              \
  BOTH(cuMemcpyHtoD_v2, _ptds, "cuMemcpyHtoD", 3020, 7000)                   \
  BOTH(cuMemcpyDtoH_v2, _ptds, "cuMemcpyDtoH", 3020, 7000)                   \
  BOTH(cuMemcpyDtoD_v2, _ptds, "cuMemcpyDtoD", 3020, 7000)                   \
  BOTH(cuMemcpyPeerAsync, _ptsz, "cuMemcpyPeerAsync", 4000, 7000)            \
  BOTH(cuMemcpyDtoDAsync_v2, _ptsz, "cuMemcpyDtoDAsync", 3020, 7000)         \
  BOTH(cuMemcpy2DAsync_v2, _ptsz, "cuMemcpy2DAsync", 3020, 7000)             \
  BOTH(cuMemcpy3DAsync_v2, _ptsz, "cuMemcpy3DAsync", 3020, 7000)             \
  BOTH(cuMemsetD8Async, _ptsz, "cuMemsetD8Async", 3020, 7000)                \
  BOTH(cuMemsetD16Async, _ptsz, "cuMemsetD16Async", 3020, 7000)              \
  BOTH(cuMemsetD32Async, _ptsz, "cuMemsetD32Async", 3020, 7000)

// These queue work that may wait for the host, or for work that comes later.
#define ELASTIC_WAITING_CALLS(ONE, BOTH)                                     \
  ONE(cuLaunch, "cuLaunch", 2000)                                            \
  ONE(cuLaunchGrid, "cuLaunchGrid", 2000)                                    \
  ONE(cuLaunchGridAsync, "cuLaunchGridAsync", 2000)                          \
  ONE(cuLaunchCooperativeKernelMultiDevice, "cuLaunchCooperativeKernelMultiDevice", 9000) \
  BOTH(cuLaunchHostFunc, _ptsz, "cuLaunchHostFunc", 10000, 10000)            \
  BOTH(cuStreamAddCallback, _ptsz, "cuStreamAddCallback", 5000, 7000)        \
  BOTH(cuStreamWaitValue32, _ptsz, "cuStreamWaitValue32", 8000, 8000)        \
  BOTH(cuStreamWaitValue32_v2, _ptsz, "cuStreamWaitValue32", 11070, 11070)   \
  BOTH(cuStreamWaitValue64, _ptsz, "cuStreamWaitValue64", 9000, 9000)        \
  BOTH(cuStreamWaitValue64_v2, _ptsz, "cuStreamWaitValue64", 11070, 11070)   \
  BOTH(cuStreamBatchMemOp, _ptsz, "cuStreamBatchMemOp", 8000, 8000)          \
  BOTH(cuStreamBatchMemOp_v2, _ptsz, "cuStreamBatchMemOp", 11070, 11070)     \
  BOTH(cuWaitExternalSemaphoresAsync, _ptsz, "cuWaitExternalSemaphoresAsync", 10000, 10000)

#define ELASTIC_HOOKS(ONE, BOTH) \
  ELASTIC_SOURCE_CALLS(ONE, BOTH) \
  ELASTIC_INSPECTED_CALLS(ONE, BOTH) ELASTIC_GRAPH_CALLS(ONE, BOTH) \
  ELASTIC_COPY_CALLS(ONE, BOTH) ELASTIC_QUEUEING_CALLS(ONE, BOTH) ELASTIC_WAITING_CALLS(ONE, BOTH)
// clang-format on
