// What a pipeline does to one element, on either processor.
#pragma once

#include <elastic/detail/tuple.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace elastic {

/// An input that reads no memory: element i is i.
struct Indices {
  ELASTIC_HOST_DEVICE constexpr std::size_t operator[](std::size_t index) const { return index; }
};

namespace detail {

template <class T, class Combine>
struct Reduction {
  using Total = T;
  T identity;
  Combine combine;
};

struct NoReduction {
  struct Total {};
  Total identity;
};

template <class... T>
ELASTIC_HOST_DEVICE constexpr Tuple<T...> as_tuple(const Tuple<T...>& values) {
  return values;
}

template <class T>
ELASTIC_HOST_DEVICE constexpr Tuple<T> as_tuple(const T& value) {
  return elastic::tuple(value);
}

template <class Stage, class Values, std::size_t... kPlace>
ELASTIC_HOST_DEVICE auto call_stage(const Stage& stage, const Values& values, std::index_sequence<kPlace...>) {
  return detail::as_tuple(stage(elastic::get<kPlace>(values)...));
}

template <std::size_t kFirst = 0, class Stages, class Values>
ELASTIC_HOST_DEVICE auto run_stages([[maybe_unused]] const Stages& stages, const Values& values) {
  if constexpr (kFirst == Stages::kSize) {
    return values;
  } else {
    const auto results = detail::call_stage(elastic::get<kFirst>(stages), values, typename Values::Places{});
    return detail::run_stages<kFirst + 1>(stages, results);
  }
}

constexpr std::size_t divide_up(std::size_t count, std::size_t part) { return count / part + (count % part != 0); }

/// A pipeline with the arrays of one run.
template <class Stages, class Reducer, class InputTuple, class OutputTuple>
struct Work {
  using Inputs = InputTuple;
  using Outputs = OutputTuple;
  using Total = typename Reducer::Total;
  static constexpr bool kReduces = !std::is_same_v<Reducer, NoReduction>;

  Stages stages;
  Reducer reduction;
  Inputs inputs;
  Outputs outputs;
  std::size_t count;

  /// Returns the last stage's values. With a reduction, the last of them also goes into `total`.
  template <class... Values>
  ELASTIC_HOST_DEVICE auto compute([[maybe_unused]] Total& total, const Values&... values) const {
    auto results = detail::run_stages(stages, elastic::tuple(values...));
    static_assert(decltype(results)::kSize == Outputs::kSize + (kReduces ? 1 : 0),
                  "the last stage must return a value for each output, and then one for the reduction if there is one");
    if constexpr (kReduces) add(total, static_cast<Total>(elastic::get<Outputs::kSize>(results)));
    return results;
  }

  ELASTIC_HOST_DEVICE void add(Total& total, const Total& term) const { total = reduction.combine(total, term); }

  ELASTIC_HOST_DEVICE void run_element(std::size_t index, Total& total) const {
    run_element(index, total, typename Inputs::Places{}, typename Outputs::Places{});
  }

 private:
  template <std::size_t... kIn, std::size_t... kOut>
  ELASTIC_HOST_DEVICE void run_element(std::size_t index, Total& total, std::index_sequence<kIn...>,
                                       std::index_sequence<kOut...>) const {
    [[maybe_unused]] const auto results = compute(total, elastic::get<kIn>(inputs)[index]...);
    ((elastic::get<kOut>(outputs)[index] = elastic::get<kOut>(results)), ...);
  }
};

}  // namespace detail
}  // namespace elastic
