#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "registry/hash.h"
#include "registry/kernel.h"
#include "registry/repeats.h"
#include "registry/stream.h"
#include "support/per_thread.h"

namespace elastic::registry {

/// The streams and kernels that one thread used last. It keeps them alive, so a launch needs no lock.
class ThreadCache {
 public:
  struct KernelEntry {
    CUfunction handle = nullptr;
    std::shared_ptr<Kernel> kernel;
  };

  static ThreadCache& current() { return PerThread<ThreadCache>::get(); }

  /// Empties it if it was filled in another generation.
  void keep_only(std::uint64_t generation) {
    if (generation_ == generation) return;
    streams_.fill(nullptr);
    kernels_.fill({});
    repeats.clear();
    generation_ = generation;
  }

  std::shared_ptr<Stream>& stream_entry(std::uint64_t id) { return streams_[id % streams_.size()]; }

  KernelEntry& kernel_entry(CUfunction handle, const Context* context) {
    const std::uint64_t key = reinterpret_cast<std::uintptr_t>(handle) + reinterpret_cast<std::uintptr_t>(context);
    // A model's step has a hundred kernels, some of which would otherwise keep replacing each other.
    const std::size_t place = place_in_table(key, kKernelBits);
    KernelEntry& first = kernels_[place];
    KernelEntry& second = kernels_[place ^ 1];
    return first.handle == handle || !first.kernel || (second.kernel && second.handle != handle) ? first : second;
  }

  Repeats repeats;

 private:
  static constexpr int kKernelBits = 9;

  std::uint64_t generation_ = 0;
  std::array<std::shared_ptr<Stream>, 64> streams_;
  std::array<KernelEntry, 1 << kKernelBits> kernels_;
};

}  // namespace elastic::registry
