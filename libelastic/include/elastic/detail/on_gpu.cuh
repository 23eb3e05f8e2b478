// Queues a pipeline in a stream.
#pragma once

#include <elastic/detail/fused_kernels.cuh>
#include <elastic/elastic.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace elastic {

/// A reduction on the GPU keeps at most this many totals between its two steps.
inline constexpr std::size_t kPartialTotals = 16384;

/// Where a pipeline runs: in a stream, on a part of the GPU. Failures are thrown.
struct OnGpu {
  cudaStream_t stream = nullptr;
  Size size{};
  /// Device memory for kPartialTotals totals. Without it, each long reduction borrows some from the stream's pool.
  void* scratch = nullptr;

  template <class Work>
  void execute(const Work& work) const {
    if (work.count == 0) return;
    if (is_aligned(work)) {
      map<typename TilingsOf<Work>::Aligned>(work);
    } else {
      map<typename TilingsOf<Work>::Unaligned>(work);
    }
  }

  template <class Work>
  void execute(const Work& work, typename Work::Total* result) const {
    using Total = typename Work::Total;
    static_assert(std::is_trivially_copyable_v<Total>, "a total must be trivially copyable");
    const std::size_t blocks = std::min(tiles_of<typename TilingsOf<Work>::Aligned>(work), kPartialTotals);
    if (blocks <= 1) return reduce(work, 1, result);

    const Borrowed borrowed = scratch == nullptr ? borrow(blocks * sizeof(Total)) : Borrowed(nullptr, {stream});
    auto* partials = static_cast<Total*>(scratch == nullptr ? borrowed.get() : scratch);
    reduce(work, blocks, partials);
    using Rest = detail::Work<Tuple<>, decltype(work.reduction), Tuple<const Total*>, Tuple<>>;
    reduce(Rest{{}, work.reduction, elastic::tuple<const Total*>(partials), {}, blocks}, 1, result);
  }

 private:
  struct GiveBack {
    cudaStream_t stream;
    void operator()(void* memory) const noexcept { cudaFreeAsync(memory, stream); }
  };
  using Borrowed = std::unique_ptr<void, GiveBack>;

  template <class Work>
  using TilingsOf = detail::Tilings<typename Work::Inputs, typename Work::Outputs>;

  template <class Work>
  static bool is_aligned(const Work& work) {
    constexpr unsigned kLanes = TilingsOf<Work>::kLanes;
    return detail::all_hold_whole_packs<kLanes>(work.inputs) && detail::all_hold_whole_packs<kLanes>(work.outputs);
  }

  template <class Tiling, class Work>
  static std::size_t tiles_of(const Work& work) {
    return detail::divide_up(work.count, Tiling::kElements);
  }

  Borrowed borrow(std::size_t bytes) const {
    void* memory = nullptr;
    throw_on_failure(cudaMallocAsync(&memory, bytes, stream));
    return Borrowed(memory, {stream});
  }

  Config config(std::size_t blocks) const {
    constexpr std::size_t kLongestGrid = 0x7FFFFFFF;
    if (blocks > kLongestGrid) throw Failure(ELASTIC_LIMIT, "the pipeline has more elements than a grid can cover");
    return {static_cast<unsigned>(blocks), detail::kTileThreads, 0, stream, size};
  }

  template <class Tiling, class Work>
  void map(const Work& work) const {
    elastic::launch(detail::fused_map<Tiling, Work>, config(tiles_of<Tiling>(work)), work);
  }

  template <class Work>
  void reduce(const Work& work, std::size_t blocks, typename Work::Total* totals) const {
    using Aligned = typename TilingsOf<Work>::Aligned;
    using Unaligned = typename TilingsOf<Work>::UnalignedInOrder;
    const auto kernel =
        is_aligned(work) ? &detail::fused_reduce<Aligned, Work> : &detail::fused_reduce<Unaligned, Work>;
    elastic::launch(kernel, config(blocks), work, tiles_of<Aligned>(work), totals);
  }
};

}  // namespace elastic
