#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <memory>

#include "driver/api.h"
#include "registry/hash.h"
#include "registry/kernel.h"
#include "registry/stream.h"

namespace elastic::registry {

/// One thread's recent launches. To make one again tells the registry nothing new, if its stream has just had a look.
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
    bool is_watched = false;  ///< Its context, then.
    std::shared_ptr<Stream> stream;
    std::shared_ptr<Kernel> kernel;
  };

  /// `version` changes whenever a handle may have come to mean something else.
  const Entry* find(const Launch& launch, std::uint64_t version) const {
    const Entry& entry = entries_[place_of(launch)];
    const bool is_same = entry.launch.function == launch.function && entry.launch.handle == launch.handle &&
                         entry.launch.shape == launch.shape && entry.version == version;
    if (!is_same || !entry.stream || entry.is_watched != entry.stream->context->watched.load(kRelaxed)) return nullptr;
    const bool is_recent = coarse_now() - entry.stream->last_launch.load(kRelaxed) < kMoment;
    return is_recent && entry.current == owner_of(launch.handle) ? &entry : nullptr;
  }

  void add(const Launch& launch, std::uint64_t version, Stream& stream, Kernel& kernel) {
    Entry& entry = entries_[place_of(launch)];
    entry.launch = launch;
    entry.current = owner_of(launch.handle);
    entry.version = version;
    entry.is_watched = stream.context->watched.load(kRelaxed);
    if (entry.stream.get() != &stream) entry.stream = stream.shared_from_this();
    if (entry.kernel.get() != &kernel) entry.kernel = kernel.shared_from_this();
  }

  void clear() { entries_.fill({}); }

 private:
  /// Well under the 25 ms after which a stream may count as idle.
  static constexpr std::chrono::milliseconds kMoment{4};
  static constexpr int kBits = 9;
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  static std::size_t place_of(const Launch& launch) {
    const std::uint64_t key = reinterpret_cast<std::uintptr_t>(launch.function) +
                              3 * reinterpret_cast<std::uintptr_t>(launch.handle) + launch.shape.grid.x;
    return place_in_table(key, kBits);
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
