// fuse on the CPU, with no CUDA header. It is built with OpenMP and without.

#include <gtest/gtest.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <numeric>
#include <vector>

#include "tests/headers/stages.h"

namespace {

using namespace elastic;
using namespace stages;

constexpr OnCpu kCpu;

std::vector<int> multiples(std::size_t count, int factor) {
  std::vector<int> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = factor * static_cast<int>(i);
  return values;
}

TEST(SUITE, StagesRunInOrderOnEveryElementAndNoOther) {
  const auto pipeline = fuse([](int x) { return x + 1; }, Times{3}, [](int x) { return x - 3; });
  for (const std::size_t count : {0, 1, 1023, 1024, 1025, 100003}) {
    const std::vector<int> in = multiples(count, 1);
    std::vector<int> out(count + 1, -1);
    pipeline.run(kCpu, count, inputs(in.data()), outputs(out.data()));
    EXPECT_EQ(out.back(), -1);
    out.pop_back();
    EXPECT_EQ(out, multiples(count, 3));
  }
}

TEST(SUITE, TuplesPassBetweenStagesInPlace) {
  std::vector<int> a = multiples(5000, 5);
  std::vector<int> b = multiples(5000, 2);
  fuse(SumAndDifference{}, Swap{}).run(kCpu, a.size(), inputs(a.data(), b.data()), outputs(a.data(), b.data()));
  EXPECT_EQ(a, multiples(5000, 3));
  EXPECT_EQ(b, multiples(5000, 7));
}

TEST(SUITE, TheValueAfterTheOutputsIsReduced) {
  const std::vector<int> a = multiples(5000, 5);
  const std::vector<int> b = multiples(5000, 2);
  std::vector<int> sums(5000);
  long differences = -1;
  fuse(SumAndDifference{}, reduce(0L, Add{}))
      .run(kCpu, a.size(), inputs(a.data(), b.data()), outputs(sums.data()), &differences);
  EXPECT_EQ(sums, multiples(5000, 7));
  EXPECT_EQ(differences, 3L * 5000 * 4999 / 2);
}

TEST(SUITE, AStructureIsReducedAndNothingGivesTheIdentity) {
  const auto pipeline = fuse(ToSpan{}, reduce(kEmptySpan, Widen{}));
  const std::vector<int> values = multiples(5000, -2);
  Span span{};
  pipeline.run(kCpu, values.size(), inputs(values.data()), &span);
  EXPECT_EQ(std::tie(span.lowest, span.highest, span.count), std::make_tuple(-9998, 0, 5000));
  pipeline.run(kCpu, 0, inputs(values.data()), &span);
  EXPECT_EQ(std::tie(span.lowest, span.highest, span.count), std::make_tuple(INT32_MAX, INT32_MIN, 0));
}

TEST(SUITE, TruthIsReduced) {
  const auto reaches = [](std::size_t count) {
    bool found = false;
    fuse([](std::size_t index) { return index == 77777; }, reduce(false, std::logical_or()))
        .run(kCpu, count, inputs(Indices{}), &found);
    return found;
  };
  EXPECT_FALSE(reaches(77777));
  EXPECT_TRUE(reaches(77778));
}

TEST(SUITE, IndicesGoPast32Bits) {
  constexpr std::size_t kCount = (std::size_t{1} << 32) + 5;
  std::size_t sum = 0;
  fuse(reduce(std::size_t{0}, Add{})).run(kCpu, kCount, inputs(Indices{}), &sum);
  EXPECT_EQ(sum, (kCount - 1) / 2 * kCount);
}

#ifdef _OPENMP
TEST(SUITE, ASumDoesNotDependOnTheThreads) {
  const auto sum_on = [](int threads) {
    omp_set_num_threads(threads);
    float sum = 0;
    fuse(Wobble{}, reduce(0.0F, Add{})).run(kCpu, 300007, inputs(Indices{}), &sum);
    return sum;
  };
  EXPECT_EQ(sum_on(3), sum_on(1));
  EXPECT_EQ(sum_on(7), sum_on(2));
}

TEST(SUITE, EveryThreadTakesPart) {
  omp_set_num_threads(3);
  int highest = 0;
  fuse([](std::size_t) { return omp_get_thread_num(); }, reduce(0, [](int a, int b) { return std::max(a, b); }))
      .run(kCpu, 100000, inputs(Indices{}), &highest);
  EXPECT_EQ(highest, 2);
}
#endif

}  // namespace
