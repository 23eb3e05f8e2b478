// Explicit launches and stream settings, through the CUDA runtime. The kernels count how many blocks run at once.

#include <algorithm>
#include <chrono>
#include <elastic/elastic.hpp>
#include <thread>

#include "case.cuh"

namespace {

constexpr unsigned kThreads = 256;

struct Census {
  int* live;               // blocks that are running
  int* runs;               // by block
  int* company;            // by block: how many were running when it began
  int* sm;                 // by block
  volatile int* progress;  // on the host: a block that has lately begun
};

__device__ void take_census(Census census, long long cycles) {
  const unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
  if (threadIdx.x != 0) return;
  census.company[block] = atomicAdd(census.live, 1) + 1;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(census.sm[block]));
  if (block % 64 == 0) *census.progress = static_cast<int>(block);
  delay(cycles);
  ++census.runs[block];
  atomicSub(census.live, 1);
}

__global__ void counted(Census census, long long cycles) { take_census(census, cycles); }

__global__ void returns_early(Census census, long long cycles) {
  if (threadIdx.x > census.runs[0] + 100) return;
  __syncthreads();
  take_census(census, cycles);
}

__device__ int offset;
__constant__ int factor;
__managed__ int shared_with_host;

__global__ void uses_variables(int* out) { out[blockIdx.x] = offset + factor * static_cast<int>(blockIdx.x); }

__global__ void reads_managed(int* out) { out[blockIdx.x] = shared_with_host; }

__global__ void waits(const int* word) { await(word, 1); }

Census new_census(int blocks) {
  int* progress = nullptr;
  OK(cudaMallocHost(&progress, sizeof(int)));
  *progress = 0;
  return {zeros(1), zeros(blocks), zeros(blocks), zeros(blocks), progress};
}

std::vector<int> download(const int* device, int count) {
  std::vector<int> values(count);
  OK(cudaMemcpy(values.data(), device, count * sizeof(int), cudaMemcpyDeviceToHost));
  return values;
}

/// Checks that each block ran once, and returns the most that ran at once among those from `from` to `to`.
int most_at_once(Census census, int blocks, int from = 0, int to = -1) {
  expect(census.runs, blocks, [](size_t) { return 1; });
  const std::vector<int> company = download(census.company, blocks);
  const int most = *std::max_element(company.begin() + from, to < 0 ? company.end() : company.begin() + to);
  printf("%d at once\n", most);
  return most;
}

bool is_about(int found, double wanted) { return found >= 0.85 * wanted && found <= 1.1 * wanted; }

int all_seats() {
  const elastic_kernel_info info = elastic::describe(counted, {kBlocks, kThreads});
  return static_cast<int>(info.blocks_per_sm * info.sms);
}

template <class Work>
elastic_status status_of(const Work& work) {
  try {
    work();
  } catch (const elastic::Failure& failure) {
    return failure.status();
  }
  return ELASTIC_OK;
}

void skip_without_hooks(const elastic::Stream& stream) {
  if (elastic_stream_set_share(stream, 1) == ELASTIC_NOT_INTERPOSED) skip("the hooks are not in place");
  stream.set_share(0);
}

constexpr long long kShortBlock = 200'000;

}  // namespace

CASE(share_and_workers) {
  const int seats = all_seats();
  for (const auto& [size, wanted] : {std::pair(elastic::share(0.25), seats / 4), {elastic::workers(61), 61}}) {
    const Census census = new_census(kBlocks);
    elastic::launch(counted, {kBlocks, kThreads, 0, nullptr, size}, census, kShortBlock);
    REQUIRE(is_about(most_at_once(census, kBlocks), wanted));
  }
}

CASE(range_of_sms) {
  const Census census = new_census(kBlocks);
  elastic::launch(counted, {kBlocks, kThreads, 0, nullptr, elastic::sms(8, 16)}, census, kShortBlock);
  most_at_once(census, kBlocks);
  const std::vector<int> sms = download(census.sm, kBlocks);
  REQUIRE(std::count_if(sms.begin(), sms.end(), [](int sm) { return sm >= 8 && sm < 24; }) > 0.9 * kBlocks);
}

CASE(slices) {
  const Census census = new_census(kBlocks);
  const elastic::Config config{kBlocks, kThreads, 0, nullptr, elastic::workers(200)};
  REQUIRE(elastic::describe(returns_early, config).modes == ELASTIC_MODE_SLICE);
  elastic::launch(returns_early, config, census, kShortBlock);
  REQUIRE(is_about(most_at_once(census, kBlocks), 200));
}

CASE(resized_while_it_runs) {
  constexpr int kTenth = 20'000;
  const int seats = all_seats();
  const Census census = new_census(10 * kTenth);
  const elastic::Stream stream;
  elastic::Job job = elastic::launch_resizable(counted, {10 * kTenth, kThreads, 0, stream, elastic::share(0.25)},
                                               census, 5 * kShortBlock);
  const auto resize_after = [&](int tenths, elastic::Size size) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (*census.progress < tenths * kTenth) REQUIRE(std::chrono::steady_clock::now() < deadline);
    job.resize(size);
  };
  resize_after(1, elastic::share(1));
  resize_after(5, elastic::workers(seats / 8));
  resize_after(7, elastic::share(0.5));
  REQUIRE(!job.is_done());
  OK(cudaStreamSynchronize(stream));
  REQUIRE(job.is_done());
  const auto most_in = [&](int tenth) {
    return most_at_once(census, 10 * kTenth, tenth * kTenth, tenth * kTenth + kTenth / 2);
  };
  REQUIRE(is_about(most_in(0), seats / 4) && is_about(most_in(4), seats));
  REQUIRE(is_about(most_in(6), seats / 8) && is_about(most_in(9), seats / 2));
}

CASE(module_state_and_reset) {
  for (const int value : {3, 5}) {
    int* out = zeros(kBlocks);
    OK(cudaMemcpyToSymbol(offset, &value, sizeof value));
    OK(cudaMemcpyToSymbol(factor, &value, sizeof value));
    elastic::launch(uses_variables, {kBlocks, 1, 0, nullptr, elastic::workers(7)}, out);
    expect(out, kBlocks, [=](size_t i) { return value + value * i; });
    OK(cudaDeviceReset());
  }
}

CASE(managed_variable) {
  int* out = zeros(kBlocks);
  shared_with_host = 9;
  elastic::launch(reads_managed, {kBlocks, 1, 0, nullptr, elastic::workers(7)}, out);
  expect(out, kBlocks, [](size_t) { return 9; });
}

CASE(from_threads_that_have_not_used_cuda) {
  const Census census = new_census(kBlocks);
  const elastic::Stream stream;
  elastic::Job job;
  std::thread([&] {
    job = elastic::launch_resizable(counted, {kBlocks, kThreads, 0, stream, elastic::workers(32)}, census, kShortBlock);
  }).join();
  std::thread([&] { job.resize(elastic::share(1)); }).join();
  REQUIRE(most_at_once(census, kBlocks) > all_seats() / 2);
}

CASE(refusals_queue_nothing) {
  const elastic::Stream stream;
  const elastic::Config config{kBlocks, kThreads, 0, stream, elastic::share(0.5)};
  const Census census = new_census(kBlocks);
  REQUIRE(status_of([&] { elastic::launch(waits, config, census.live); }) == ELASTIC_NOT_ELASTIC);
  REQUIRE(status_of([&] {
            elastic::launch(counted, {kBlocks, 2048, 0, stream, config.size}, census, 0);
          }) == ELASTIC_INVALID_ARGUMENT);
  cudaGraph_t graph = nullptr;
  size_t nodes = 1;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  REQUIRE(status_of([&] { elastic::launch(counted, config, census, 0); }) == ELASTIC_CAPTURING);
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  REQUIRE(nodes == 0);
  expect(census.runs, kBlocks, [](size_t) { return 0; });
}

CASE(a_streams_share_holds_ordinary_launches) {
  const elastic::Stream stream;
  skip_without_hooks(stream);
  const Census held = new_census(kBlocks);
  const Census free = new_census(kBlocks);
  stream.set_share(0.25);
  counted<<<kBlocks, kThreads, 0, stream>>>(held, kShortBlock);
  stream.set_share(0);
  counted<<<kBlocks, kThreads, 0, stream>>>(free, kShortBlock);
  REQUIRE(is_about(most_at_once(held, kBlocks), all_seats() / 4) && most_at_once(free, kBlocks) > all_seats() / 2);
  REQUIRE(stream.describe().misses == 0);
}

CASE(a_latency_stream_overtakes_waiting_blocks) {
  const elastic::Stream batch;
  const elastic::Stream service;
  skip_without_hooks(service);
  service.set_class(ELASTIC_CLASS_LATENCY);
  int priority = 0;
  OK(cudaStreamGetPriority(service, &priority));
  REQUIRE(priority < 0);
  const Census slow = new_census(20 * kBlocks);
  const Census quick = new_census(1);
  returns_early<<<1, 1, 0, service>>>(new_census(1), 0);
  counted<<<20 * kBlocks, 1024, 0, batch>>>(slow, kShortBlock);
  returns_early<<<1, 1024, 0, service>>>(quick, 0);
  OK(cudaStreamSynchronize(service));
  REQUIRE(*slow.progress < 10 * kBlocks);
  most_at_once(slow, 20 * kBlocks);
}
