// Runs fused_kernels.cu in the interpreter, which also refuses any access that is misaligned or out of bounds.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <regex>
#include <set>

#include "support/text.h"
#include "tests/headers/fused_works.h"
#include "tests/headers/rig.h"

namespace elastic::headers {
namespace {

using namespace stages;

constexpr Extent kBlock{256};

const ptx::Module& kernels() {
  static const ptx::Module kModule = compiled_module("fused_kernels.ptx");
  return kModule;
}

struct Kernel {
  std::string name;
  std::size_t tile_elements;

  std::uint32_t tiles(std::size_t count) const { return detail::divide_up(count, tile_elements); }
};

/// `marker` is a part of the mangled name that tells the work, and the name tells the tiling.
Kernel find_kernel(const std::string& marker, bool aligned) {
  const std::regex pattern(concat("TilingILj256ELj(\\d+)ELj(\\d+)ELb", aligned ? 1 : 0, ".*", marker));
  for (const ptx::Item& item : kernels().items) {
    const auto* function = std::get_if<ptx::Function>(&item);
    std::smatch match;
    if (function == nullptr || !std::regex_search(function->name, match, pattern)) continue;
    return {function->name, kBlock.x * std::stoul(match[1]) * std::stoul(match[2])};
  }
  throw std::runtime_error(concat("no kernel for ", marker));
}

/// Ends with its allocation.
template <class T>
struct Array {
  Array(Rig& rig, const std::vector<T>& values, bool aligned) : memory(rig.memory), count(values.size()) {
    const std::size_t skipped = aligned ? 0 : sizeof(T);
    address = memory.allocate(skipped + count * sizeof(T)) + skipped;
    for (std::size_t i = 0; i < count; ++i) memory.write(address + i * sizeof(T), values[i]);
  }

  T* pointer() const { return reinterpret_cast<T*>(address); }
  std::vector<T> values() const { return memory.read<T>(address, count); }

  interpreter::Memory& memory;
  std::size_t count;
  std::uint64_t address;
};

template <class T, class Make>
std::vector<T> tabulate(std::size_t count, Make make) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(make(static_cast<int>(i)));
  return values;
}

template <class Work>
std::vector<typename Work::Total> partial_totals(Rig& rig, const Kernel& kernel, const Work& work, std::uint32_t blocks,
                                                 std::uint64_t seed) {
  const std::uint64_t totals = rig.memory.allocate(blocks * sizeof(typename Work::Total));
  const std::size_t tiles = kernel.tiles(work.count);
  EXPECT_EQ(
      rig.run_at_random({kernel.name, {blocks}, kBlock, {bytes_of(work), bytes_of(tiles), bytes_of(totals)}}, seed),
      "");
  return rig.memory.read<typename Work::Total>(totals, blocks);
}

TEST(FusedKernels, TwoArraysInPlace) {
  for (const bool aligned : {true, false}) {
    const Kernel kernel = find_kernel("SumAndDifference", aligned);
    const std::size_t tile = kernel.tile_elements;
    for (const std::size_t count : {std::size_t{1}, tile - 1, tile, tile + 1, 5 * tile + 777}) {
      Rig rig(kernels());
      const Array a(rig, tabulate<int>(count, [](int i) { return 5 * i; }), aligned);
      const Array b(rig, tabulate<int>(count, [](int i) { return i + 1; }), true);
      const Butterfly work{
          {}, {}, inputs(a.pointer(), b.pointer()).arrays, outputs(a.pointer(), b.pointer()).arrays, count};
      ASSERT_EQ(rig.run_at_random({kernel.name, {kernel.tiles(count)}, kBlock, {bytes_of(work)}}, count), "");
      EXPECT_EQ(a.values(), tabulate<int>(count, [](int i) { return 4 * i - 1; }));
      EXPECT_EQ(b.values(), tabulate<int>(count, [](int i) { return 6 * i + 1; }));
    }
  }
}

TEST(FusedKernels, ArraysOfDifferentWidths) {
  constexpr std::size_t kCount = 7001;
  for (const bool aligned : {true, false}) {
    const Kernel kernel = find_kernel("Times", aligned);
    Rig rig(kernels());
    const Array narrow(rig, tabulate<std::int8_t>(kCount, [](int i) { return i % 61 - 30; }), aligned);
    const Array wide(rig, std::vector<std::int64_t>(kCount), aligned);
    const Widening work{tuple(Times{3}), {}, inputs(narrow.pointer()).arrays, outputs(wide.pointer()).arrays, kCount};
    ASSERT_EQ(rig.run_at_random({kernel.name, {kernel.tiles(kCount)}, kBlock, {bytes_of(work)}}, 3), "");
    EXPECT_EQ(wide.values(), tabulate<std::int64_t>(kCount, [](int i) { return 3 * (i % 61 - 30); }));
  }
}

TEST(FusedKernels, ASumDependsOnNeitherScheduleNorAlignment) {
  const std::vector<float> terms = tabulate<float>(30011, Wobble{});
  std::set<std::vector<float>> results;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Rig rig(kernels());
    const bool aligned = seed < 5;
    const Array array(rig, terms, aligned);
    const FloatSum work{{}, {0, {}}, inputs(array.pointer()).arrays, {}, terms.size()};
    results.insert(partial_totals(rig, find_kernel("ReductionIf", aligned), work, 5, seed));
  }
  ASSERT_EQ(results.size(), 1U);
  const double exact = std::accumulate(terms.begin(), terms.end(), 0.0);
  EXPECT_NEAR(std::accumulate(results.begin()->begin(), results.begin()->end(), 0.0), exact, 1e5);
}

TEST(FusedKernels, AStructureIsReduced) {
  for (const int count : {0, 1, 300, 9000}) {
    Rig rig(kernels());
    const Array array(rig, tabulate<int>(count, [](int i) { return i - 7; }), true);
    const Spanning work{{}, {kEmptySpan, {}}, inputs(array.pointer()).arrays, {}, array.count};
    const Span span = partial_totals(rig, find_kernel("ToSpan", true), work, 1, count)[0];
    EXPECT_EQ(span.count, count);
    EXPECT_EQ(span.lowest, count == 0 ? kEmptySpan.lowest : -7);
    EXPECT_EQ(span.highest, count == 0 ? kEmptySpan.highest : count - 8);
  }
}

TEST(FusedKernels, IndicesGoPast32Bits) {
  constexpr std::size_t kCount = (std::size_t{1} << 33) + 100;
  const Kernel kernel = find_kernel("Indices", true);
  const std::size_t tiles = kernel.tiles(kCount);
  Rig rig(kernels());
  const std::uint64_t last_two = rig.memory.allocate(2 * sizeof(std::size_t));
  const std::uint64_t totals = last_two - (tiles - 2) * sizeof(std::size_t);
  const IndexSum work{{}, {0, {}}, {}, {}, kCount};
  const Call call{kernel.name, {kernel.tiles(kCount)}, kBlock, {bytes_of(work), bytes_of(tiles), bytes_of(totals)}};
  const device::LaunchRecord record = device::loop_record({call.grid, tiles - 2, 2}, rig.workers(1));
  ASSERT_EQ(rig.run({rig.launch_of(call, {1}, record)}, interpreter::hostile_schedule(0)), "");
  const std::size_t covered = kernel.tile_elements + 100;
  const auto sums = rig.memory.read<std::size_t>(last_two, 2);
  EXPECT_EQ(sums[0] + sums[1], covered * (2 * kCount - covered - 1) / 2);
}

}  // namespace
}  // namespace elastic::headers
