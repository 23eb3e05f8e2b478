// How a block goes through a tile of elements. Each thread takes a few packs of neighbouring elements, and
// neighbouring threads take neighbouring packs.
#pragma once

#include <elastic/detail/work.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace elastic::detail {

inline constexpr std::size_t kWidestAccess = 16;
inline constexpr unsigned kTileThreads = 256;
/// What a thread asks for before it uses any of it, and in how many elements at most.
inline constexpr std::size_t kBytesInFlight = 32;
inline constexpr std::size_t kMostElementsInFlight = 16;

/// With `kWhole`, each pack is one access, for which the arrays must be aligned.
template <unsigned kThreadCount, unsigned kPackCount, unsigned kLaneCount, bool kWhole>
struct Tiling {
  static constexpr unsigned kThreads = kThreadCount;
  static constexpr unsigned kPacks = kPackCount;
  static constexpr unsigned kLanes = kLaneCount;
  static constexpr bool kWholePacks = kWhole;
  static constexpr std::size_t kStride = std::size_t{kThreads} * kLanes;
  static constexpr std::size_t kElements = kStride * kPacks;
};

template <class Array>
inline constexpr std::size_t kStoredBytes = 0;
template <class T>
inline constexpr std::size_t kStoredBytes<T*> = sizeof(T);

template <class Inputs, class Outputs>
struct Tilings;

template <class... In, class... Out>
struct Tilings<Tuple<In...>, Tuple<Out...>> {
  static constexpr std::size_t kWidest = std::max({std::size_t{1}, kStoredBytes<In>..., kStoredBytes<Out>...});
  static constexpr std::size_t kRead = std::max(kWidest, (std::size_t{0} + ... + kStoredBytes<In>));
  static constexpr unsigned kLanes = kWidestAccess % kWidest == 0 ? kWidestAccess / kWidest : 1;
  static constexpr unsigned kPacks =
      std::max(std::size_t{1}, std::min(kBytesInFlight / kRead, kMostElementsInFlight) / kLanes);

  using Aligned = Tiling<kTileThreads, kPacks, kLanes, true>;
  /// Gives each thread the same elements as Aligned does, and so keeps the order of a reduction.
  using UnalignedInOrder = Tiling<kTileThreads, kPacks, kLanes, false>;
  using Unaligned = Tiling<kTileThreads, kPacks * kLanes, 1, false>;
};

/// The widest access into which the pack divides.
template <class T, unsigned kLanes>
inline constexpr std::size_t kPackAlignment =
    std::max(alignof(T), std::min(kWidestAccess, sizeof(T) * kLanes & (0 - sizeof(T) * kLanes)));

template <class T, unsigned kLanes>
struct alignas(kPackAlignment<T, kLanes>) Pack {
  T lanes[kLanes];
};

template <unsigned kLanes, class T>
bool holds_whole_packs(const T* array) {
  return reinterpret_cast<std::uintptr_t>(array) % alignof(Pack<T, kLanes>) == 0;
}

template <unsigned kLanes>
bool holds_whole_packs(Indices) {
  return true;
}

template <unsigned kLanes, std::size_t... kPlace, class... Arrays>
bool all_hold_whole_packs([[maybe_unused]] const Slots<std::index_sequence<kPlace...>, Arrays...>& arrays) {
  return (holds_whole_packs<kLanes>(elastic::get<kPlace>(arrays)) && ...);
}

template <class Tiling, class Array>
using PackOf = Pack<std::decay_t<decltype(std::declval<Array>()[0])>, Tiling::kLanes>;

template <class Tiling, class Array>
__device__ __forceinline__ PackOf<Tiling, Array> load_pack(Array array, std::size_t first) {
  if constexpr (Tiling::kWholePacks && std::is_pointer_v<Array>) {
    return *reinterpret_cast<const PackOf<Tiling, Array>*>(array + first);
  } else {
    PackOf<Tiling, Array> pack;
#pragma unroll
    for (unsigned lane = 0; lane < Tiling::kLanes; ++lane) pack.lanes[lane] = array[first + lane];
    return pack;
  }
}

template <class Tiling, class T>
__device__ __forceinline__ void store_pack(T* array, std::size_t first, const Pack<T, Tiling::kLanes>& pack) {
  if constexpr (Tiling::kWholePacks) {
    *reinterpret_cast<Pack<T, Tiling::kLanes>*>(array + first) = pack;
  } else {
#pragma unroll
    for (unsigned lane = 0; lane < Tiling::kLanes; ++lane) array[first + lane] = pack.lanes[lane];
  }
}

// An output may be an input, so the compiler would not move a load above a store. All loads come first here.
template <class Tiling, class Work, std::size_t... kIn, class... In, std::size_t... kOut, class... Out>
__device__ __forceinline__ void run_full_tile(const Work& work, const Slots<std::index_sequence<kIn...>, In...>& inputs,
                                              const Slots<std::index_sequence<kOut...>, Out...>& outputs,
                                              std::size_t first, typename Work::Total& total) {
  Tuple<PackOf<Tiling, In>...> loaded[Tiling::kPacks];
#pragma unroll
  for (unsigned pack = 0; pack < Tiling::kPacks; ++pack) {
    loaded[pack] = elastic::tuple(load_pack<Tiling>(elastic::get<kIn>(inputs), first + pack * Tiling::kStride)...);
  }
#pragma unroll
  for (unsigned pack = 0; pack < Tiling::kPacks; ++pack) {
    [[maybe_unused]] Tuple<PackOf<Tiling, Out>...> computed;
#pragma unroll
    for (unsigned lane = 0; lane < Tiling::kLanes; ++lane) {
      [[maybe_unused]] const auto results = work.compute(total, elastic::get<kIn>(loaded[pack]).lanes[lane]...);
      ((elastic::get<kOut>(computed).lanes[lane] = elastic::get<kOut>(results)), ...);
    }
    (store_pack<Tiling>(elastic::get<kOut>(outputs), first + pack * Tiling::kStride, elastic::get<kOut>(computed)),
     ...);
  }
}

template <class Tiling, class Work>
__device__ __forceinline__ void run_tile(const Work& work, std::size_t tile, typename Work::Total& total) {
  const std::size_t first = tile * Tiling::kElements + threadIdx.x * Tiling::kLanes;
  if (tile < work.count / Tiling::kElements) {
    run_full_tile<Tiling>(work, work.inputs, work.outputs, first, total);
    return;
  }
#pragma unroll 1
  for (std::size_t index = tile * Tiling::kElements + threadIdx.x; index < work.count; index += Tiling::kThreads) {
    work.run_element(index, total);
  }
}

}  // namespace elastic::detail
