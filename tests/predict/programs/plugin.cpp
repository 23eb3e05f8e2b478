// A region in a library that brings OpenMP with it, as Python's packages do. It allocates, and has many shared
// variables.

#include <cstdlib>
#include <numeric>
#include <vector>

namespace solver {

template <class T>
[[gnu::noinline]] T sum_rows(int rows, int columns, T a, T b, T c, T d, T e, T f) {
  T sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int row = 0; row < rows; ++row) {
    const std::vector<T> cells(columns, row + a + b + c + d + e + f);
    sum += std::accumulate(cells.begin(), cells.end(), T{});
  }
  return sum;
}

}  // namespace solver

extern "C" int sum_rows(int rows, int one) {
  return static_cast<int>(solver::sum_rows<double>(rows, 100 * one, one, 2 * one, 3 * one, 4 * one, 5 * one, 6 * one));
}

// Its workers pass a barrier while the loader is busy with this library.
[[gnu::constructor]] static void begin_region_on_load() {
  if (std::getenv("REGION_ON_LOAD") == nullptr) return;
#pragma omp parallel
  for (int round = 0; round < 2; ++round) {
#pragma omp barrier
  }
}
