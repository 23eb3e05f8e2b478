#pragma once

#include <cuda.h>

#include <string>
#include <utility>

#include "support/result.h"

// The newer spelling needs a 12.8 driver, and does nothing more for us.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);

// For a MIG instance this gives the whole GPU's, and the newer spelling its own.
#undef cuDeviceGetUuid
extern "C" CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device);

#define ELASTIC_DRIVER_FUNCTIONS(X) \
  X(cuCtxFromGreenCtx)              \
  X(cuCtxGetCurrent)                \
  X(cuCtxGetDevice)                 \
  X(cuCtxGetId)                     \
  X(cuCtxGetLimit)                  \
  X(cuCtxGetStreamPriorityRange)    \
  X(cuCtxPopCurrent)                \
  X(cuCtxPushCurrent)               \
  X(cuCtxRecordEvent)               \
  X(cuDevResourceGenerateDesc)      \
  X(cuDevSmResourceSplitByCount)    \
  X(cuDeviceGetAttribute)           \
  X(cuDeviceGetDevResource)         \
  X(cuDeviceGetName)                \
  X(cuDeviceGetUuid)                \
  X(cuDeviceGetUuid_v2)             \
  X(cuDevicePrimaryCtxGetState)     \
  X(cuDevicePrimaryCtxRelease)      \
  X(cuDevicePrimaryCtxRetain)       \
  X(cuDriverGetVersion)             \
  X(cuEventCreate)                  \
  X(cuEventDestroy)                 \
  X(cuEventElapsedTime)             \
  X(cuEventQuery)                   \
  X(cuEventRecord)                  \
  X(cuEventSynchronize)             \
  X(cuFuncGetAttribute)             \
  X(cuFuncGetModule)                \
  X(cuFuncGetName)                  \
  X(cuFuncGetParamInfo)             \
  X(cuFuncLoad)                     \
  X(cuFuncSetAttribute)             \
  X(cuGetErrorName)                 \
  X(cuGreenCtxCreate)               \
  X(cuGreenCtxDestroy)              \
  X(cuGreenCtxStreamCreate)         \
  X(cuKernelGetFunction)            \
  X(cuLaunchKernelEx)               \
  X(cuLibraryGetManaged)            \
  X(cuMemAlloc)                     \
  X(cuMemHostAlloc)                 \
  X(cuMemHostGetDevicePointer)      \
  X(cuMemHostRegister)              \
  X(cuMemcpyDtoDAsync)              \
  X(cuMemcpyHtoDAsync)              \
  X(cuMemsetD8Async)                \
  X(cuModuleGetFunction)            \
  X(cuModuleGetGlobal)              \
  X(cuModuleLoadData)               \
  X(cuModuleUnload)                 \
  X(cuPointerGetAttributes)         \
  X(cuStreamCreateWithPriority)     \
  X(cuStreamDestroy)                \
  X(cuStreamGetAttribute)           \
  X(cuStreamGetCtx)                 \
  X(cuStreamGetFlags)               \
  X(cuStreamGetGreenCtx)            \
  X(cuStreamGetId)                  \
  X(cuStreamGetPriority)            \
  X(cuStreamIsCapturing)            \
  X(cuStreamQuery)                  \
  X(cuStreamSetAttribute)           \
  X(cuStreamSynchronize)            \
  X(cuStreamWaitEvent)              \
  X(cuStreamWaitValue32)            \
  X(cuStreamWriteValue32)           \
  X(cuThreadExchangeStreamCaptureMode)

namespace elastic::driver {

/// The driver's own entry points, past every hook. Null streams mean the legacy stream in all of them.
struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define ELASTIC_MEMBER(name) decltype(&::name) name = nullptr;
  ELASTIC_DRIVER_FUNCTIONS(ELASTIC_MEMBER)
#undef ELASTIC_MEMBER
};

/// After the program has loaded the driver. Fails if that is too old.
Result<Api> find_api();

namespace detail {
extern Api table;
}

/// Once, before `api` is used.
inline void use_api(const Api& found) { detail::table = found; }
inline const Api& api() { return detail::table; }

/// Turns a failure into "`action`: CUDA_ERROR_...".
Result<> check(CUresult status, const char* action);

/// Creates an event in the current context, unless there is one.
inline bool ensure_event(CUevent& event, unsigned flags = CU_EVENT_DISABLE_TIMING) {
  return event != nullptr || api().cuEventCreate(&event, flags) == CUDA_SUCCESS;
}

/// The same, whichever context is current.
bool ensure_event_in(CUcontext context, CUevent& event, unsigned flags = CU_EVENT_DISABLE_TIMING);

/// Makes the event stand for all that the current context holds now. Unlike a query per stream, this also sees other
/// threads' default streams, and streams destroyed with work in them.
bool record_all_work(CUcontext current, CUevent& event);
/// Launches were seen to take about 1 us longer while such an event was kept.
inline void forget_all_work(CUevent& event) { api().cuEventDestroy(std::exchange(event, nullptr)); }

/// Makes `waiting` wait for what `stream` holds now.
bool order_after(CUstream stream, CUstream waiting, CUevent event);

/// Makes a context current on this thread while it lives.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) : entered_(api().cuCtxPushCurrent(context) == CUDA_SUCCESS) {}
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    CUcontext popped = nullptr;
    if (entered_) api().cuCtxPopCurrent(&popped);
  }

  explicit operator bool() const { return entered_; }

 private:
  bool entered_;
};

/// Keeps this thread's calls from breaking a capture that is in progress elsewhere.
class RelaxedCapture {
 public:
  RelaxedCapture() : entered_(api().cuThreadExchangeStreamCaptureMode(&mode_) == CUDA_SUCCESS) {}
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() {
    if (entered_) api().cuThreadExchangeStreamCaptureMode(&mode_);
  }

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool entered_;
};

}  // namespace elastic::driver
