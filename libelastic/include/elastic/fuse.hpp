// Element-wise stages as one pass over memory, after Melnyk and Kozak's macrocommands.
// docs/reference/fusion.md is the manual.
//
//   const auto pipeline = elastic::fuse(Subtract{}, Square{});
//   pipeline.run(elastic::OnGpu{stream}, count, elastic::inputs(a, b), elastic::outputs(c));
#pragma once

#include <elastic/detail/on_cpu.hpp>
#include <elastic/detail/work.hpp>
#ifdef __CUDACC__
#include <elastic/detail/on_gpu.cuh>
#endif

#include <cstddef>
#include <type_traits>
#include <utility>

namespace elastic {

template <class... Arrays>
struct Inputs {
  Tuple<Arrays...> arrays;
};

template <class... T>
struct Outputs {
  Tuple<T*...> arrays;
};

namespace detail {

template <class T>
constexpr const T* as_input(const T* array) {
  return array;
}

constexpr Indices as_input(Indices indices) { return indices; }

}  // namespace detail

/// The first stage's arguments: pointers, or Indices.
template <class... Arrays>
constexpr auto inputs(Arrays... arrays) {
  static_assert(sizeof...(Arrays) > 0, "a pipeline needs an input; elastic::Indices{} is one that reads no memory");
  return Inputs<decltype(detail::as_input(arrays))...>{elastic::tuple(detail::as_input(arrays)...)};
}

/// Where the last stage's values go. An output may be the very array of an input, but may not overlap one otherwise.
template <class... T>
constexpr Outputs<T...> outputs(T*... arrays) {
  return {elastic::tuple(arrays...)};
}

/// Ends a pipeline. `combine` is associative and commutative, and `identity` changes nothing when combined.
template <class T, class Combine>
constexpr detail::Reduction<T, Combine> reduce(T identity, Combine combine) {
  return {identity, combine};
}

/// What `fuse` returns. `where` is an OnGpu or an OnCpu, and every pointer must be valid there.
template <class Stages, class Reducer>
class Pipeline {
 public:
  Pipeline(const Stages& stages, const Reducer& reduction) : stages_(stages), reduction_(reduction) {}

  template <class Where, class... In, class... Out>
  void run(const Where& where, std::size_t count, const Inputs<In...>& from, const Outputs<Out...>& to) const {
    static_assert(!kReduces, "a pipeline with a reduction needs a place for its result");
    where.execute(work(count, from.arrays, to.arrays));
  }

  /// The last stage returns a value for each output, and then the one that is reduced.
  template <class Where, class... In, class... Out>
  void run(const Where& where, std::size_t count, const Inputs<In...>& from, const Outputs<Out...>& to,
           typename Reducer::Total* result) const {
    where.execute(work(count, from.arrays, to.arrays), result);
  }

  template <class Where, class... In>
  void run(const Where& where, std::size_t count, const Inputs<In...>& from, typename Reducer::Total* result) const {
    run(where, count, from, elastic::outputs(), result);
  }

 private:
  static constexpr bool kReduces = !std::is_same_v<Reducer, detail::NoReduction>;

  template <class From, class To>
  detail::Work<Stages, Reducer, From, To> work(std::size_t count, const From& from, const To& to) const {
    return {stages_, reduction_, from, to, count};
  }

  Stages stages_;
  Reducer reduction_;
};

namespace detail {

template <class Stage>
inline constexpr bool kIsReduction = false;
template <class T, class Combine>
inline constexpr bool kIsReduction<Reduction<T, Combine>> = true;

template <class Reducer, class... Stages>
Pipeline<Tuple<Stages...>, Reducer> make_pipeline(const Reducer& reduction, const Stages&... stages) {
  static_assert(!(kIsReduction<Stages> || ...), "a reduction must come last");
  return {elastic::tuple(stages...), reduction};
}

template <class Stages, std::size_t... kPlace>
auto split_off_reduction(const Stages& stages, std::index_sequence<kPlace...>) {
  return detail::make_pipeline(elastic::get<sizeof...(kPlace)>(stages), elastic::get<kPlace>(stages)...);
}

}  // namespace detail

/// Each stage is called with what the one before it returned: a value, or those of an elastic::tuple.
template <class... Stages>
auto fuse(Stages... stages) {
  if constexpr ((detail::kIsReduction<Stages> || ...)) {
    return detail::split_off_reduction(elastic::tuple(stages...), std::make_index_sequence<sizeof...(Stages) - 1>{});
  } else {
    return detail::make_pipeline(detail::NoReduction{}, stages...);
  }
}

}  // namespace elastic
