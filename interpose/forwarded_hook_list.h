#pragma once

// The rows of hook_list.h whose arguments are handed on unread. Each argument is an integer, a pointer or a struct of
// at most eight bytes. After its versions, a row says how many there are, and which is the stream, counting from 0.

namespace elastic::interpose {

inline constexpr int kDefaultStream = -1;
/// It orders a whole context, or its stream is not among its arguments.
inline constexpr int kEveryStream = -2;

}  // namespace elastic::interpose

// clang-format off

// These queue work that ends by itself.
#define ELASTIC_QUEUEING_CALLS(ONE, BOTH)                                    \
  ONE(cuCtxRecordEvent, 12050, 2, kEveryStream)                              \
  ONE(cuCtxWaitEvent, 12050, 2, kEveryStream)                                \
  ONE(cuEGLStreamConsumerReleaseFrame, 7000, 3, kEveryStream)                \
  BOTH(cuEventRecord, _ptsz, 2000, 7000, 2, 1)                               \
  BOTH(cuEventRecordWithFlags, _ptsz, 11010, 11010, 3, 1)                    \
  ONE(cuGLMapBufferObject, 2000, 3, kDefaultStream)                          \
  ONE(cuGLMapBufferObjectAsync, 2030, 4, 3)                                  \
  BOTH(cuGLMapBufferObjectAsync_v2, _ptsz, 3020, 7000, 4, 3)                 \
  BOTH(cuGLMapBufferObject_v2, _ptds, 3020, 7000, 3, kDefaultStream)         \
  ONE(cuGLUnmapBufferObject, 2000, 1, kDefaultStream)                        \
  ONE(cuGLUnmapBufferObjectAsync, 2030, 2, 1)                                \
  BOTH(cuGraphicsMapResources, _ptsz, 3000, 7000, 3, 2)                      \
  BOTH(cuGraphicsUnmapResources, _ptsz, 3000, 7000, 3, 2)                    \
  ONE(cuGreenCtxRecordEvent, 12040, 2, kEveryStream)                         \
  ONE(cuGreenCtxWaitEvent, 12040, 2, kEveryStream)                           \
  BOTH(cuMemDiscardAndPrefetchBatchAsync, _ptsz, 13000, 13000, 8, 7)         \
  BOTH(cuMemDiscardBatchAsync, _ptsz, 13000, 13000, 5, 4)                    \
  BOTH(cuMemMapArrayAsync, _ptsz, 11010, 11010, 3, 2)                        \
  BOTH(cuMemPrefetchAsync, _ptsz, 8000, 8000, 4, 3)                          \
  BOTH(cuMemPrefetchAsync_v2, _ptsz, 12020, 12020, 5, 4)                     \
  BOTH(cuMemPrefetchBatchAsync, _ptsz, 13000, 13000, 8, 7)                   \
  BOTH(cuSignalExternalSemaphoresAsync, _ptsz, 10000, 10000, 4, 3)           \
  BOTH(cuStreamAttachMemAsync, _ptsz, 6000, 7000, 4, 0)                      \
  BOTH(cuStreamWaitEvent, _ptsz, 3020, 7000, 3, 0)                           \
  BOTH(cuStreamWriteValue32, _ptsz, 8000, 8000, 4, 0)                        \
  BOTH(cuStreamWriteValue32_v2, _ptsz, 11070, 11070, 4, 0)                   \
  BOTH(cuStreamWriteValue64, _ptsz, 9000, 9000, 4, 0)                        \
  BOTH(cuStreamWriteValue64_v2, _ptsz, 11070, 11070, 4, 0)                   \
  BOTH(cuFabricCpyBatchAsync, _ptsz, 13050, 13050, 4, 3)                     \
  BOTH(cuMemBatchDecompressAsync, _ptsz, 12060, 12060, 5, 4)                 \
  BOTH(cuMemcpy, _ptds, 4000, 7000, 3, kDefaultStream)                       \
  ONE(cuMemcpy2D, 2000, 1, kDefaultStream)                                   \
  ONE(cuMemcpy2DAsync, 2000, 2, 1)                                           \
  BOTH(cuMemcpy2DAsync_v2, _ptsz, 3020, 7000, 2, 1)                          \
  ONE(cuMemcpy2DUnaligned, 2000, 1, kDefaultStream)                          \
  BOTH(cuMemcpy2DUnaligned_v2, _ptds, 3020, 7000, 1, kDefaultStream)         \
  BOTH(cuMemcpy2D_v2, _ptds, 3020, 7000, 1, kDefaultStream)                  \
  ONE(cuMemcpy3D, 2000, 1, kDefaultStream)                                   \
  ONE(cuMemcpy3DAsync, 2000, 2, 1)                                           \
  BOTH(cuMemcpy3DAsync_v2, _ptsz, 3020, 7000, 2, 1)                          \
  BOTH(cuMemcpy3DBatchAsync, _ptsz, 12080, 12080, 5, 4)                      \
  BOTH(cuMemcpy3DBatchAsync_v2, _ptsz, 13000, 13000, 4, 3)                   \
  BOTH(cuMemcpy3DPeer, _ptds, 4000, 7000, 1, kEveryStream)                   \
  BOTH(cuMemcpy3DPeerAsync, _ptsz, 4000, 7000, 2, 1)                         \
  BOTH(cuMemcpy3DWithAttributesAsync, _ptsz, 13020, 13020, 3, 2)             \
  BOTH(cuMemcpy3D_v2, _ptds, 3020, 7000, 1, kDefaultStream)                  \
  ONE(cuMemcpyAtoA, 2000, 5, kDefaultStream)                                 \
  BOTH(cuMemcpyAtoA_v2, _ptds, 3020, 7000, 5, kDefaultStream)                \
  ONE(cuMemcpyAtoD, 2000, 4, kDefaultStream)                                 \
  BOTH(cuMemcpyAtoD_v2, _ptds, 3020, 7000, 4, kDefaultStream)                \
  ONE(cuMemcpyAtoH, 2000, 4, kDefaultStream)                                 \
  ONE(cuMemcpyAtoHAsync, 2000, 5, 4)                                         \
  BOTH(cuMemcpyAtoHAsync_v2, _ptsz, 3020, 7000, 5, 4)                        \
  BOTH(cuMemcpyAtoH_v2, _ptds, 3020, 7000, 4, kDefaultStream)                \
  BOTH(cuMemcpyBatchAsync, _ptsz, 12080, 12080, 9, 8)                        \
  BOTH(cuMemcpyBatchAsync_v2, _ptsz, 13000, 13000, 8, 7)                     \
  ONE(cuMemcpyDtoA, 2000, 4, kDefaultStream)                                 \
  BOTH(cuMemcpyDtoA_v2, _ptds, 3020, 7000, 4, kDefaultStream)                \
  ONE(cuMemcpyDtoD, 2000, 3, kDefaultStream)                                 \
  ONE(cuMemcpyDtoDAsync, 3000, 4, 3)                                         \
  BOTH(cuMemcpyDtoDAsync_v2, _ptsz, 3020, 7000, 4, 3)                        \
  BOTH(cuMemcpyDtoD_v2, _ptds, 3020, 7000, 3, kDefaultStream)                \
  ONE(cuMemcpyDtoH, 2000, 3, kDefaultStream)                                 \
  ONE(cuMemcpyDtoHAsync, 2000, 4, 3)                                         \
  BOTH(cuMemcpyDtoH_v2, _ptds, 3020, 7000, 3, kDefaultStream)                \
  ONE(cuMemcpyHtoA, 2000, 4, kDefaultStream)                                 \
  ONE(cuMemcpyHtoAAsync, 2000, 5, 4)                                         \
  BOTH(cuMemcpyHtoAAsync_v2, _ptsz, 3020, 7000, 5, 4)                        \
  BOTH(cuMemcpyHtoA_v2, _ptds, 3020, 7000, 4, kDefaultStream)                \
  ONE(cuMemcpyHtoD, 2000, 3, kDefaultStream)                                 \
  ONE(cuMemcpyHtoDAsync, 2000, 4, 3)                                         \
  BOTH(cuMemcpyHtoD_v2, _ptds, 3020, 7000, 3, kDefaultStream)                \
  BOTH(cuMemcpyPeer, _ptds, 4000, 7000, 5, kEveryStream)                     \
  BOTH(cuMemcpyPeerAsync, _ptsz, 4000, 7000, 6, 5)                           \
  BOTH(cuMemcpyWithAttributesAsync, _ptsz, 13020, 13020, 5, 4)               \
  ONE(cuMemsetD16, 2000, 3, kDefaultStream)                                  \
  BOTH(cuMemsetD16Async, _ptsz, 3020, 7000, 4, 3)                            \
  BOTH(cuMemsetD16_v2, _ptds, 3020, 7000, 3, kDefaultStream)                 \
  ONE(cuMemsetD2D16, 2000, 5, kDefaultStream)                                \
  BOTH(cuMemsetD2D16Async, _ptsz, 3020, 7000, 6, 5)                          \
  BOTH(cuMemsetD2D16_v2, _ptds, 3020, 7000, 5, kDefaultStream)               \
  ONE(cuMemsetD2D32, 2000, 5, kDefaultStream)                                \
  BOTH(cuMemsetD2D32Async, _ptsz, 3020, 7000, 6, 5)                          \
  BOTH(cuMemsetD2D32_v2, _ptds, 3020, 7000, 5, kDefaultStream)               \
  ONE(cuMemsetD2D8, 2000, 5, kDefaultStream)                                 \
  BOTH(cuMemsetD2D8Async, _ptsz, 3020, 7000, 6, 5)                           \
  BOTH(cuMemsetD2D8_v2, _ptds, 3020, 7000, 5, kDefaultStream)                \
  ONE(cuMemsetD32, 2000, 3, kDefaultStream)                                  \
  BOTH(cuMemsetD32Async, _ptsz, 3020, 7000, 4, 3)                            \
  BOTH(cuMemsetD32_v2, _ptds, 3020, 7000, 3, kDefaultStream)                 \
  ONE(cuMemsetD8, 2000, 3, kDefaultStream)                                   \
  BOTH(cuMemsetD8Async, _ptsz, 3020, 7000, 4, 3)                             \
  BOTH(cuMemsetD8_v2, _ptds, 3020, 7000, 3, kDefaultStream)

// These queue work that may wait for the host, or for work that comes later.
#define ELASTIC_WAITING_CALLS(ONE, BOTH)                                     \
  ONE(cuEGLStreamConsumerAcquireFrame, 7000, 4, kEveryStream)                \
  ONE(cuEGLStreamProducerReturnFrame, 7000, 3, kEveryStream)                 \
  BOTH(cuLaunchHostFunc, _ptsz, 10000, 10000, 3, 0)                          \
  BOTH(cuLaunchHostFunc_v2, _ptsz, 13010, 13010, 4, 0)                       \
  BOTH(cuStreamAddCallback, _ptsz, 5000, 7000, 4, 0)                         \
  BOTH(cuStreamBatchMemOp, _ptsz, 8000, 8000, 4, 0)                          \
  BOTH(cuStreamBatchMemOp_v2, _ptsz, 11070, 11070, 4, 0)                     \
  BOTH(cuStreamWaitValue32, _ptsz, 8000, 8000, 4, 0)                         \
  BOTH(cuStreamWaitValue32_v2, _ptsz, 11070, 11070, 4, 0)                    \
  BOTH(cuStreamWaitValue64, _ptsz, 9000, 9000, 4, 0)                         \
  BOTH(cuStreamWaitValue64_v2, _ptsz, 11070, 11070, 4, 0)                    \
  BOTH(cuWaitExternalSemaphoresAsync, _ptsz, 10000, 10000, 4, 3)

// These launch kernels that we never look at, and that may therefore wait.
#define ELASTIC_OLD_LAUNCH_CALLS(ONE, BOTH)                                  \
  ONE(cuLaunch, 2000, 1, kDefaultStream)                                     \
  ONE(cuLaunchCooperativeKernelMultiDevice, 9000, 3, kEveryStream)           \
  ONE(cuLaunchGrid, 2000, 3, kDefaultStream)                                 \
  ONE(cuLaunchGridAsync, 2000, 4, 3)
// clang-format on
