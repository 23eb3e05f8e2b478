// Each family as a loop for OpenMP, with its inputs and the comparison of its outputs.

#include <algorithm>
#include <stdexcept>
#include <type_traits>

#include "family_list.h"
#include "job.h"

namespace dataset {
namespace {

template <class T>
void fill(void* array, std::size_t count, Word seed) {
#pragma omp parallel for
  for (std::size_t index = 0; index < count; ++index) {
    const Word bits = scrambled(static_cast<Word>(index) + seed);
    static_cast<T*>(array)[index] =
        std::is_integral_v<T> ? static_cast<T>(bits) : static_cast<T>(bits >> 8) / (1 << 24);
  }
}

template <class F>
void fill_inputs(const Arrays<void*>& arrays, Size size) {
  fill<typename F::A>(arrays.a, F::shape(size).a, 1);
  fill<typename F::B>(arrays.b, F::shape(size).b, 1U << 30);
}

/// Takes the arguments by value, so that the compiler knows that no store changes them.
template <class F>
[[gnu::noinline]] void run_block(const typename F::Arguments arguments, Word index, bool is_reversed) {
  if constexpr (Cooperative<F>) {
    typename F::Shared shared;
    F::block(arguments, {index, is_reversed}, shared);
  } else {
    const Word first = index * kBlockThreads;
    const Word end = std::min(first + kBlockThreads, arguments.threads);
    for (Word thread = first; thread < end; ++thread) F::thread(arguments, thread);
  }
}

template <class F>
void run_on_cpu(const Arrays<void*>& arrays, Size size, Order order) {
  const typename F::Arguments arguments{static_cast<const typename F::A*>(arrays.a),
                                        static_cast<const typename F::B*>(arrays.b),
                                        static_cast<typename F::Out*>(arrays.out),
                                        size.n,
                                        size.k,
                                        size.width(),
                                        F::shape(size).threads};
  const Word blocks = (arguments.threads + kBlockThreads - 1) / kBlockThreads;
  if (order == Order::reversed) {
    for (Word block = blocks; block-- > 0;) run_block<F>(arguments, block, true);
    return;
  }
  // Several chunks for each thread even out blocks of unequal length.
  const Word chunk = std::max<Word>(1, blocks / 256);
#pragma omp parallel for schedule(static, chunk)
  for (Word block = 0; block < blocks; ++block) run_block<F>(arguments, block, false);
}

template <class T>
std::size_t count_differences(const T* expected, const T* found, std::size_t count) {
  // The two sides fuse different multiplications, and their libraries round differently.
  constexpr double kTolerance = std::is_same_v<T, float> ? 1e-3 : std::is_same_v<T, double> ? 1e-8 : 0;
  std::size_t differences = 0;
#pragma omp parallel for reduction(+ : differences)
  for (std::size_t index = 0; index < count; ++index) {
    const double wanted = expected[index];
    if (!(std::abs(wanted - found[index]) <= kTolerance * std::max(1.0, std::abs(wanted)))) ++differences;
  }
  return differences;
}

template <class F>
bool agree(const void* expected, const void* found, Size size) {
  using Out = typename F::Out;
  const std::size_t count = F::shape(size).out;
  return count_differences(static_cast<const Out*>(expected), static_cast<const Out*>(found), count) <=
         F::kMayDiffer * count;
}

template <class F>
constexpr Kernel kernel_of(std::string_view name) {
  return {name,     F::kSizes,      {sizeof(typename F::A), sizeof(typename F::B), sizeof(typename F::Out)},
          F::shape, fill_inputs<F>, run_on_cpu<F>,
          agree<F>};
}

#define KERNEL_OF(F) kernel_of<F>(#F),
constexpr std::array kFamilies = {DATASET_FAMILIES(KERNEL_OF)};
constexpr std::array kCalibrations = {DATASET_CALIBRATIONS(KERNEL_OF)};

}  // namespace

std::span<const Kernel> families() { return kFamilies; }

const Kernel& kernel_named(std::string_view name) {
  for (const std::span<const Kernel> kernels : {families(), std::span<const Kernel>(kCalibrations)}) {
    if (const auto found = std::ranges::find(kernels, name, &Kernel::name); found != kernels.end()) return *found;
  }
  throw std::runtime_error("there is no family " + std::string(name));
}

}  // namespace dataset
