// A tuple that both host and device code can use, with no compiler flag and no CUDA header.
#pragma once

#include <cstddef>
#include <utility>

/// Marks a stage for both processors, in a file that a plain C++ compiler may also build.
#ifdef __CUDACC__
#define ELASTIC_HOST_DEVICE __host__ __device__
#else
#define ELASTIC_HOST_DEVICE
#endif

namespace elastic {
namespace detail {

template <std::size_t kPlace, class T>
struct Slot {
  T value;
};

template <class Places, class... T>
struct Slots;

template <std::size_t... kPlace, class... T>
struct Slots<std::index_sequence<kPlace...>, T...> : Slot<kPlace, T>... {};

}  // namespace detail

/// What a stage returns to give the next one several arguments.
template <class... T>
struct Tuple : detail::Slots<std::index_sequence_for<T...>, T...> {
  using Places = std::index_sequence_for<T...>;
  static constexpr std::size_t kSize = sizeof...(T);
};

template <class... T>
ELASTIC_HOST_DEVICE constexpr Tuple<T...> tuple(T... values) {
  return {{{values}...}};
}

template <std::size_t kPlace, class T>
ELASTIC_HOST_DEVICE constexpr const T& get(const detail::Slot<kPlace, T>& slot) {
  return slot.value;
}

template <std::size_t kPlace, class T>
ELASTIC_HOST_DEVICE constexpr T& get(detail::Slot<kPlace, T>& slot) {
  return slot.value;
}

}  // namespace elastic
