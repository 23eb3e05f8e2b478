// Runs a pipeline on the host: on OpenMP's threads, or without OpenMP on the caller's.
#pragma once

#include <elastic/detail/work.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace elastic {
namespace detail {

/// The parts depend on the count alone, so the total does not depend on the threads.
template <class Work>
typename Work::Total run_in_parts(const Work& shared) {
  constexpr std::size_t kShortestPart = 1024;
  constexpr std::size_t kMostParts = 65536;
  // Threads cannot write to neighbours in a vector of bool.
  struct Partial {
    typename Work::Total total;
  };
  const std::size_t part = std::max(kShortestPart, divide_up(shared.count, kMostParts));
  const std::size_t parts = divide_up(shared.count, part);
  std::vector<Partial> partials(Work::kReduces ? parts : 0, Partial{shared.reduction.identity});
#ifdef _OPENMP
#pragma omp parallel if (parts > 1)
#endif
  {
    // With its own copy, the compiler knows that no store changes a stage or a pointer.
    const Work work = shared;
#ifdef _OPENMP
#pragma omp for schedule(static)
#endif
    for (std::size_t number = 0; number < parts; ++number) {
      const std::size_t end = std::min(work.count, (number + 1) * part);
      typename Work::Total total = work.reduction.identity;
      for (std::size_t index = number * part; index < end; ++index) work.run_element(index, total);
      if constexpr (Work::kReduces) partials[number].total = total;
    }
  }
  typename Work::Total total = shared.reduction.identity;
  if constexpr (Work::kReduces) {
    for (const Partial& partial : partials) shared.add(total, partial.total);
  }
  return total;
}

}  // namespace detail

/// Where a pipeline runs: on the host, before `run` returns.
struct OnCpu {
  template <class Work>
  void execute(const Work& work) const {
    detail::run_in_parts(work);
  }

  template <class Work>
  void execute(const Work& work, typename Work::Total* result) const {
    *result = detail::run_in_parts(work);
  }
};

}  // namespace elastic
