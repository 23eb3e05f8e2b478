// Four streams run counting kernels in loop mode while another thread keeps rewriting their share tables.
// Helpers come at any time: too early, while their launch runs, or during a later one.

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "ptx/print.h"
#include "support/text.h"
#include "tests/gpu/cuda_device.h"
#include "tests/property/counting.h"
#include "tests/property/subject.h"

namespace elastic::gpu_test {
namespace {

using namespace property;

constexpr std::uint32_t kStreams = 4;
constexpr std::uint32_t kLaunchesInBatch = 8;
constexpr std::uint32_t kMaxBlocks = 24'000;
constexpr std::size_t kBatchWords = kLaunchesInBatch * kMaxBlocks;

struct Counter {
  bool through_shared_memory = false;
  rewrite::Variant variant;
  CUfunction kernel = nullptr;
  std::uint32_t max_threads = 0;
};

struct Lane {
  CUstream stream = nullptr;
  CUstream side = nullptr;
  CUdeviceptr job = 0;
  CUdeviceptr shares = 0;
  CUdeviceptr counts = 0;
};

Counter load_counter(CudaDevice& gpu, bool through_shared_memory, const rewrite::Variant& variant) {
  const Subject subject(counting_module(through_shared_memory));
  CUfunction kernel = gpu.kernel_of(gpu.load(gpu.compile(ptx::print(subject.rewrite(variant).module))));
  return {through_shared_memory, variant, kernel, gpu.max_block_threads(kernel)};
}

Lane make_lane(CudaDevice& gpu) {
  const Lane lane{gpu.make_stream(), gpu.make_stream(), gpu.allocate(sizeof(device::Job)),
                  gpu.allocate(sizeof(device::ShareTable)), gpu.allocate(kBatchWords * sizeof(std::uint32_t))};
  gpu.clear(lane.stream, lane.job, sizeof(device::Job));
  gpu.clear(lane.stream, lane.shares, sizeof(device::ShareTable));
  gpu.wait(lane.stream, "clearing a job and a table");
  return lane;
}

Case random_case(Random& random, const Counter& counter) {
  Case logical{.block = random.pick<device::Extent>({{1}, {32}, {33}, {64}, {128}, {256}, {5, 3, 2}, {16, 16}, {1024}}),
               .number = random.pick({0U, 0U, 300U, 2000U})};
  if (logical.block.size() > counter.max_threads) logical.block = {counter.max_threads};
  const std::uint32_t y = random.pick({1U, 1U, 3U, 41U});
  const std::uint32_t z = random.pick({1U, 1U, 5U});
  logical.grid = {any_magnitude(random, kMaxBlocks / y / z), y, z};
  if (counter.through_shared_memory) logical.dynamic_shared_bytes = logical.block.size() * sizeof(std::uint32_t);
  return logical;
}

/// Queues launches back to back on one job. Returns what went wrong, if anything did.
std::string run_batch(CudaDevice& gpu, Random& random, const Lane& lane, const std::vector<Counter>& counters) {
  std::vector<Case> cases;
  std::string queued;
  gpu.clear(lane.stream, lane.counts, kBatchWords * sizeof(std::uint32_t));
  for (std::size_t i = 0; i < kLaunchesInBatch; ++i) {
    const Counter& counter = counters[random.below(counters.size())];
    const Case& logical = cases.emplace_back(random_case(random, counter));
    const Room room{lane.job, lane.shares, gpu.sms() * (random.one_in(2) ? 8 : 40), counter.max_threads};
    queued += concat("\n  launch ", i, ": ", describe(counter.variant), ", blocks of ", describe(logical.block),
                     ", shared bytes ", logical.dynamic_shared_bytes, ", delay ", logical.number, ' ');
    const CUdeviceptr counts = lane.counts + i * kMaxBlocks * sizeof(std::uint32_t);
    for (PhysicalLaunch& launch : random_launches(random, logical, counter.variant, room)) {
      static std::atomic<std::uint32_t> serials = 0;
      if (random.one_in(2)) launch.record.serial = ++serials;
      gpu.launch(lane.stream, counter.kernel, launch, counts, logical.number);
      queued += describe(launch);
      if (launch.record.serial == 0) continue;
      if (random.one_in(2)) std::this_thread::sleep_for(std::chrono::microseconds(any_magnitude(random, 200)));
      gpu.launch(lane.side, counter.kernel, helpers_of(launch, any_magnitude(random, 8 * gpu.sms())), counts,
                 logical.number);
    }
  }
  gpu.wait(lane.stream, queued);

  const auto counts = gpu.download<std::uint32_t>(lane.stream, lane.counts, kBatchWords);
  gpu.wait(lane.side, "the helpers of" + queued);
  std::string problems = find_leftovers(gpu.download<device::Job>(lane.stream, lane.job, 1)[0]);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto own = std::span(counts).subspan(i * kMaxBlocks, kMaxBlocks);
    const std::size_t blocks = cases[i].grid.size();
    const std::string wrong = find_miscounts(own.first(blocks), cases[i].block.size());
    const std::string stray = find_miscounts(own.subspan(blocks), 0);
    if (!wrong.empty()) problems += concat("launch ", i, ": ", wrong, ' ');
    if (!stray.empty()) problems += concat("launch ", i, ", past the grid's end: ", stray, ' ');
  }
  return problems.empty() ? "" : problems + queued;
}

std::string run_lane(std::uint64_t seed, const Lane& lane, const std::vector<Counter>& counters) {
  CudaDevice& gpu = *CudaDevice::find();
  Random random(seed);
  for (std::uint32_t batch = 0; batch < seed_count(60); ++batch) {
    const std::string problems = run_batch(gpu, random, lane, counters);
    if (!problems.empty()) return concat("stream ", seed, ", batch ", batch, ": ", problems);
  }
  return "";
}

std::uint64_t rewrite_tables(CUstream stream, const std::vector<Lane>& lanes, const std::atomic<bool>& stop) {
  CudaDevice& gpu = *CudaDevice::find();
  Random random(kStreams);
  std::uint64_t rewrites = 0;
  for (; !stop; ++rewrites) {
    const device::ShareTable table = random_table(random, gpu.sms());
    gpu.upload(stream, lanes[random.below(lanes.size())].shares, &table, sizeof table);
    gpu.wait(stream, "a copy of a share table");
    std::this_thread::sleep_for(std::chrono::microseconds(any_magnitude(random, 300)));
  }
  return rewrites;
}

TEST(ShareStress, EveryBlockRunsOnceWhileTablesChange) {
  CudaDevice* gpu = CudaDevice::find();
  if (!gpu) GTEST_SKIP() << "no CUDA driver or GPU";
  const std::vector counters = {load_counter(*gpu, false, kLoop), load_counter(*gpu, true, kLoop),
                                load_counter(*gpu, false, kResizedLoop)};
  std::vector<Lane> lanes;
  while (lanes.size() < kStreams) lanes.push_back(make_lane(*gpu));

  std::atomic<bool> stop = false;
  auto rewrites = std::async(std::launch::async, rewrite_tables, gpu->make_stream(), std::cref(lanes), std::cref(stop));
  std::array<std::future<std::string>, kStreams> problems;
  for (std::uint32_t i = 0; i < kStreams; ++i) {
    problems[i] = std::async(std::launch::async, run_lane, i, std::cref(lanes[i]), std::cref(counters));
  }
  for (const auto& lane : problems) lane.wait();
  stop = true;

  for (auto& lane : problems) EXPECT_EQ(lane.get(), "");
  EXPECT_GT(rewrites.get(), 0U);
}

}  // namespace
}  // namespace elastic::gpu_test
