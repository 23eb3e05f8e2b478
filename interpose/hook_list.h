#pragma once

#include "interpose/forwarded_hook_list.h"
#include "interpose/graph_hook_list.h"
#include "interpose/memory_hook_list.h"
#include "interpose/source_hook_list.h"

// Every driver function that we catch; plain_calls.cpp lists the others. A row gives the exported symbol, then the CUDA
// version from which cuGetProcAddress hands it out.
//
// ONE(symbol, version) is a single function. BOTH(symbol, suffix, version, its version) also has a form for per-thread
// default streams, whose symbol ends in the suffix.

// clang-format off
#define ELASTIC_INSPECTED_CALLS(ONE, BOTH)                                   \
  ONE(cuGetProcAddress, 11030)                                               \
  ONE(cuGetProcAddress_v2, 12000)                                            \
  BOTH(cuLaunchKernel, _ptsz, 4000, 7000)                                    \
  BOTH(cuLaunchKernelEx, _ptsz, 11060, 11060)                                \
  BOTH(cuLaunchCooperativeKernel, _ptsz, 9000, 9000)                         \
  ONE(cuModuleLoad, 2000)                                                    \
  ONE(cuModuleLoadData, 2000)                                                \
  ONE(cuModuleLoadDataEx, 2010)                                              \
  ONE(cuModuleLoadFatBinary, 2000)                                           \
  ONE(cuModuleUnload, 2000)                                                  \
  ONE(cuModuleGetFunction, 2000)                                             \
  ONE(cuLibraryLoadData, 12000)                                              \
  ONE(cuLibraryLoadFromFile, 12000)                                          \
  ONE(cuLibraryUnload, 12000)                                                \
  ONE(cuLibraryGetKernel, 12000)                                             \
  ONE(cuLibraryGetModule, 12000)                                             \
  ONE(cuKernelGetFunction, 12000)                                            \
  ONE(cuCtxDestroy, 2000)                                                    \
  ONE(cuCtxDestroy_v2, 4000)                                                 \
  ONE(cuCtxDetach, 2000)                                                     \
  ONE(cuDevicePrimaryCtxRetain, 7000)                                        \
  ONE(cuDevicePrimaryCtxReset, 7000)                                         \
  ONE(cuDevicePrimaryCtxReset_v2, 11000)                                     \
  ONE(cuDevicePrimaryCtxRelease, 7000)                                       \
  ONE(cuDevicePrimaryCtxRelease_v2, 11000)                                   \
  ONE(cuStreamDestroy, 2000)                                                 \
  ONE(cuStreamDestroy_v2, 4000)                                              \
  BOTH(cuStreamBeginCapture, _ptsz, 10000, 10000)                            \
  BOTH(cuStreamBeginCapture_v2, _ptsz, 10010, 10010)                         \
  BOTH(cuStreamBeginCaptureToGraph, _ptsz, 12030, 12030)                     \
  BOTH(cuStreamEndCapture, _ptsz, 10000, 10000)                              \
  BOTH(cuStreamBeginRecaptureToGraph, _ptsz, 13030, 13030)                   \
  BOTH(cuStreamBeginCaptureToCig, _ptsz, 13010, 13010)                       \
  BOTH(cuStreamEndCaptureToCig, _ptsz, 13010, 13010)                         \
  BOTH(cuStreamSetAttribute, _ptsz, 11000, 11000)                            \
  BOTH(cuStreamCopyAttributes, _ptsz, 11000, 11000)                          \
  BOTH(cuStreamSynchronize, _ptsz, 2000, 7000)                               \
  BOTH(cuStreamQuery, _ptsz, 2000, 7000)                                     \
  ONE(cuCtxSynchronize, 2000)                                                \
  ONE(cuCtxSynchronize_v2, 13000)                                            \
  ONE(cuEGLStreamProducerPresentFrame, 7000)

// These may be queued in pieces.
#define ELASTIC_COPY_CALLS(ONE, BOTH)                                        \
  BOTH(cuMemcpyAsync, _ptsz, 4000, 7000)                                     \
  BOTH(cuMemcpyHtoDAsync_v2, _ptsz, 3020, 7000)                              \
  BOTH(cuMemcpyDtoHAsync_v2, _ptsz, 3020, 7000)

#define ELASTIC_HOOKS(ONE, BOTH) \
  ELASTIC_SOURCE_CALLS(ONE, BOTH) ELASTIC_INSPECTED_CALLS(ONE, BOTH) ELASTIC_GRAPH_CALLS(ONE, BOTH) \
  ELASTIC_COPY_CALLS(ONE, BOTH) ELASTIC_QUEUEING_CALLS(ONE, BOTH) ELASTIC_WAITING_CALLS(ONE, BOTH) \
  ELASTIC_OLD_LAUNCH_CALLS(ONE, BOTH) ELASTIC_MEMORY_CALLS(ONE, BOTH) ELASTIC_ORDERED_MEMORY_CALLS(ONE, BOTH)
// clang-format on
