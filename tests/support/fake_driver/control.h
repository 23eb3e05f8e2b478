#pragma once

// What the fake driver offers beyond a real one.

#include <cuda.h>

#include <cstdint>

#include "device/launch_record.h"

namespace fake {

struct KernelRun {
  const char* name;
  elastic::device::Extent grid;
  elastic::device::Extent block;
  std::uint32_t registers;
  std::uint32_t static_shared_bytes;
  std::uint32_t dynamic_shared_bytes;
  CUdevice device;
  std::uint64_t start_nanoseconds;
  std::uint64_t end_nanoseconds;
};

using KernelObserver = void (*)(const KernelRun&);

/// From this version on, cuGetProcAddress answers "cuLaunchKernel" with a function that has no hook.
inline constexpr int kFutureVersion = 99000;

}  // namespace fake

extern "C" {

/// Moves the current context's clock on.
CUresult fakePassTime(unsigned microseconds);

/// Loads a kernel as cuFFT does, by a call that no hook sees. The one that it loaded before is unloaded.
CUresult fakeLoadPrivately(CUfunction* function, const char* path, const char* name);

/// The observer, if not null, is told of each kernel as it ends, under the driver's lock.
CUresult fakeObserveKernels(fake::KernelObserver observer);
}
