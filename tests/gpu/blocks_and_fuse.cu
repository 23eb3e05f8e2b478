// Kernels that take Blocks, and fused pipelines, through the linked library. It names each check before it runs it.
#include <elastic/fuse.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "tests/headers/blocks_kernels.cu"
#include "tests/headers/stages.h"

namespace {

using namespace elastic;
using namespace stages;

constexpr int kSkipped = 77;
constexpr std::chrono::seconds kPatience{5};
constexpr std::size_t kWords = 1 << 23;
constexpr Size kSizes[] = {{}, share(0.25), workers(1), workers(61), sms(3, 5)};

// It does not run the exit handlers, which could wait for a kernel that hangs.
void require(bool holds, const char* what) {
  if (holds) return;
  std::printf("FAIL: %s\n", what);
  std::_Exit(1);
}

template <class T>
T* device_array(std::size_t count) {
  T* array = nullptr;
  throw_on_failure(cudaMalloc(&array, count * sizeof(T)));
  return array;
}

struct Fixture {
  Stream stream;
  int* a = device_array<int>(kWords);
  int* b = device_array<int>(kWords);

  void clear() const { throw_on_failure(cudaMemsetAsync(a, 0, kWords * sizeof(int), stream)); }

  template <class T>
  std::vector<T> fetch(const T* array, std::size_t count) const {
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
      require(std::chrono::steady_clock::now() < deadline, "the stream hangs");
    }
    std::vector<T> values(count);
    throw_on_failure(cudaMemcpy(values.data(), array, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  template <class Expected>
  void expect(const int* array, std::size_t count, Expected expected) const {
    const std::vector<int> values = fetch(array, count);
    for (std::size_t i = 0; i < count; ++i) {
      if (values[i] == static_cast<int>(expected(i))) continue;
      std::printf("element %zu is %d, not %d\n", i, values[i], static_cast<int>(expected(i)));
      require(false, "wrong results");
    }
  }
};

using Kernel = void (*)(int*, unsigned, Blocks);
constexpr dim3 kGrid{37, 11, 7};
constexpr dim3 kBlock{5, 7, 3};
constexpr unsigned kBlockThreads = kBlock.x * kBlock.y * kBlock.z;
constexpr unsigned kThreads = kGrid.x * kGrid.y * kGrid.z * kBlockThreads;

template <class Expected>
void expect_at_every_size(const Fixture& fixture, Kernel kernel, unsigned number, Expected expected) {
  for (const Size& size : kSizes) {
    fixture.clear();
    launch(kernel, {kGrid, kBlock, 0, fixture.stream, size}, fixture.a, number);
    fixture.expect(fixture.a, kThreads, expected);
  }
  fixture.clear();
  kernel<<<kGrid, kBlock, 0, fixture.stream>>>(fixture.a, number, {});
  fixture.expect(fixture.a, kThreads, expected);
}

void every_block_runs_once(const Fixture& fixture) {
  for (const Kernel kernel : {counts, counts_without_barriers, counts_through_shared_memory}) {
    expect_at_every_size(fixture, kernel, 0, [](std::size_t) { return 1; });
  }
}

void threads_leave_early(const Fixture& fixture) {
  constexpr unsigned kLimit = kThreads / 2 + 3;
  for (const Kernel kernel : {continues_from, returns_from}) {
    expect_at_every_size(fixture, kernel, kLimit, [](std::size_t word) { return word < kLimit; });
  }
  for (const Kernel kernel :
       {first_threads_break, first_threads_break_in_a_worker, first_threads_return_before_the_loop}) {
    for (const unsigned leaving : {1U, 35U, kBlockThreads}) {
      expect_at_every_size(fixture, kernel, leaving, [=](std::size_t word) { return word % kBlockThreads >= leaving; });
    }
  }
}

void a_launch_is_resized(const Fixture& fixture) {
  constexpr unsigned kBlocks = 1U << 22;
  fixture.clear();
  Job job = launch_resizable(sums_after_the_loop, {kBlocks, 64, 0, fixture.stream, workers(8)}, fixture.a, 0U);
  for (const Size& size : {share(0.5), sms(0, 2), share(1)}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    job.resize(size);
  }
  fixture.expect(fixture.a, 1, [](std::size_t) { return kBlocks * 64; });
}

struct TwoMultiples {
  __host__ __device__ Tuple<int, int> operator()(std::size_t index) const {
    return tuple(5 * static_cast<int>(index), 2 * static_cast<int>(index));
  }
};

void stages_run_in_place(const Fixture& fixture) {
  const OnGpu gpu{fixture.stream};
  for (const std::size_t count : {0, 1, 2048, 300007}) {
    for (const std::size_t first : {0, 1}) {
      fuse(TwoMultiples{}).run(gpu, count + 2, inputs(Indices{}), outputs(fixture.a, fixture.b));
      int* a = fixture.a + first;
      int* b = fixture.b + first;
      fuse(SumAndDifference{}, Swap{}).run(gpu, count, inputs(a, b), outputs(a, b));
      const auto is_inside = [=](std::size_t i) { return i >= first && i < first + count; };
      fixture.expect(fixture.a, count + 2, [=](std::size_t i) { return (is_inside(i) ? 3 : 5) * i; });
      fixture.expect(fixture.b, count + 2, [=](std::size_t i) { return (is_inside(i) ? 7 : 2) * i; });
    }
  }
}

void a_sum_depends_on_neither_size_nor_alignment(const Fixture& fixture) {
  constexpr std::size_t kCount = 3000017;
  auto* sum = reinterpret_cast<float*>(fixture.b);
  std::vector<float> sums;
  for (const Size& size : kSizes) {
    float* terms = reinterpret_cast<float*>(fixture.a) + sums.size();
    const OnGpu gpu{fixture.stream, size, sums.size() % 2 == 0 ? nullptr : sum + 4};
    fuse(Wobble{}).run(gpu, kCount, inputs(Indices{}), outputs(terms));
    fuse(reduce(0.0F, Add{})).run(gpu, kCount, inputs(terms), sum);
    sums.push_back(fixture.fetch(sum, 1)[0]);
    require(sums.back() == sums.front(), "the sums differ");
  }
}

void reductions_have_any_length(const Fixture& fixture) {
  auto* sum = reinterpret_cast<std::size_t*>(fixture.b);
  for (const std::size_t count : {std::size_t{0}, std::size_t{77}, (std::size_t{1} << 32) + 5}) {
    fuse(reduce(std::size_t{0}, Add{})).run(OnGpu{fixture.stream}, count, inputs(Indices{}), sum);
    require(fixture.fetch(sum, 1)[0] == (count - 1) / 2 * count, "the sum of the indices is wrong");
  }
  auto* span = reinterpret_cast<Span*>(fixture.b);
  fuse(ToSpan{}, reduce(kEmptySpan, Widen{})).run(OnGpu{fixture.stream}, 99999, inputs(Indices{}), span);
  const Span found = fixture.fetch(span, 1)[0];
  require(found.lowest == 0 && found.highest == 99998 && found.count == 99999, "the span is wrong");
}

void launches_are_captured(const Fixture& fixture) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  fixture.clear();
  throw_on_failure(cudaStreamBeginCapture(fixture.stream, cudaStreamCaptureModeGlobal));
  launch(counts_through_shared_memory, {kGrid, kBlock, 0, fixture.stream, share(0.25)}, fixture.a, 0U);
  fuse(reduce(0, Add{})).run(OnGpu{fixture.stream}, kThreads, inputs(fixture.a), fixture.b);
  throw_on_failure(cudaStreamEndCapture(fixture.stream, &graph));
  throw_on_failure(cudaGraphInstantiate(&executable, graph));
  for (int replay = 0; replay < 3; ++replay) throw_on_failure(cudaGraphLaunch(executable, fixture.stream));
  fixture.expect(fixture.a, kThreads, [](std::size_t) { return 3; });
  fixture.expect(fixture.b, 1, [](std::size_t) { return 3 * kThreads; });
  throw_on_failure(cudaGraphExecDestroy(executable));
  throw_on_failure(cudaGraphDestroy(graph));
}

bool passes(const char* name, void (*check)(const Fixture&), const Fixture& fixture) try {
  std::puts(name);
  check(fixture);
  return true;
} catch (const Failure& failure) {
  std::printf("FAIL: %s\n", failure.what());
  return false;
}

}  // namespace

#define PASSES(check) passes(#check, check, fixture)

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::puts("no GPU");
    return kSkipped;
  }
  const Fixture fixture;
  const bool results[] = {PASSES(every_block_runs_once),      PASSES(stages_run_in_place),
                          PASSES(reductions_have_any_length), PASSES(a_sum_depends_on_neither_size_nor_alignment),
                          PASSES(a_launch_is_resized),        PASSES(threads_leave_early),
                          PASSES(launches_are_captured)};
  require(std::count(std::begin(results), std::end(results), false) == 0, "see above");
  std::puts("PASS");
}
