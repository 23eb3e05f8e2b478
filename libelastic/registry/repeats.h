#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <memory>

#include "driver/api.h"
#include "registry/kernel.h"
#include "registry/stream.h"

namespace elastic::registry {

/// One thread's recent launches. To make the same again within a moment tells the registry nothing new.
class Repeats {
 public:
  struct Launch {
    CUfunction function = nullptr;
    CUstream handle = nullptr;  ///< The default stream is named.
    Shape shape;
  };
  struct Entry {
    Launch launch;
    CUcontext current = nullptr;
    std::uint64_t version = 0;
    Clock::time_point until;
    std::shared_ptr<Stream> stream;
    std::shared_ptr<Kernel> kernel;
  };

  /// `version` changes whenever a handle may have come to mean something else.
  const Entry* find(const Launch& launch, std::uint64_t version) const {
    const Entry& entry = entries_[place_of(launch)];
    const bool is_same = entry.launch.function == launch.function && entry.launch.handle == launch.handle &&
                         entry.launch.shape == launch.shape && entry.version == version;
    return is_same && coarse_now() < entry.until && entry.current == owner_of(launch.handle) ? &entry : nullptr;
  }

  void add(const Launch& launch, std::uint64_t version, Stream& stream, Kernel& kernel) {
    Entry& entry = entries_[place_of(launch)];
    entry.launch = launch;
    entry.current = owner_of(launch.handle);
    entry.version = version;
    entry.until = stream.last_launch.load(std::memory_order_relaxed) + kMoment;
    if (entry.stream.get() != &stream) entry.stream = stream.shared_from_this();
    if (entry.kernel.get() != &kernel) entry.kernel = kernel.shared_from_this();
  }

  void clear() { entries_.fill({}); }

 private:
  /// Well under the 25 ms after which a stream may count as idle.
  static constexpr std::chrono::milliseconds kMoment{4};
  static constexpr int kBits = 7;

  static std::size_t place_of(const Launch& launch) {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    const std::uint64_t key = reinterpret_cast<std::uintptr_t>(launch.function) +
                              3 * reinterpret_cast<std::uintptr_t>(launch.handle) + launch.shape.grid.x;
    return key * kGoldenRatio >> (64 - kBits);
  }

  /// A default stream is that of the current context.
  static CUcontext owner_of(CUstream handle) {
    CUcontext current = nullptr;
    if (handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) driver::api().cuCtxGetCurrent(&current);
    return current;
  }

  std::array<Entry, 1 << kBits> entries_;
};

}  // namespace elastic::registry
