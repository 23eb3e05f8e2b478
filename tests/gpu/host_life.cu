// What programs do around their launches, mostly while two other streams compete. Each case passes natively.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "company.cuh"

extern "C" __global__ void add_one(int* out) { out[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

CASE(two_streams) {
  Company company;
  pause_for(1500);
  company.stop_and_check();
}

CASE(per_thread_streams) {
  Company company(false);
  pause_for(1500);
  company.stop_and_check();
}

CASE(deep_queues) {
  int *slow = zeros(kSlowElements), *wide = zeros(kWideElements);
  const cudaStream_t streams[] = {new_stream(), new_stream()};
  for (int burst = 0; burst < 20; ++burst) {
    for (int i = 0; i < 60; ++i) {
      queue_slow(slow, streams[0]);
      for (int j = 0; j < 3; ++j) queue_wide(wide, streams[1]);
    }
    OK(cudaDeviceSynchronize());
  }
  expect(slow, kSlowElements, [](size_t) { return 1200; });
  expect(wide, kWideElements, [](size_t) { return 3600; });
}

extern "C" __global__ void wait_for_signal(const int* signal, int* out) { *out = await(signal, 1); }
extern "C" __global__ void send_signal(int* signal) { atomicAdd(signal, 1); }

// A load while the first kernel spins would block the launch that frees it.
__constant__ int amount;

// Each launch reads what other blocks wrote in the last one, which may have been helpers.
extern "C" __global__ void add_to_mirrored(int* to, const int* __restrict__ from) {
  delay(40000);
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  to[index] = from[gridDim.x * blockDim.x - 1 - index] + amount;
}

CASE(long_kernel_beside_a_rival_that_comes_and_goes) {
  constexpr int kLongBlocks = 12 * kBlocks;
  int* halves[2] = {zeros(kLongBlocks * 256), zeros(kLongBlocks * 256)};
  int* wide = zeros(kWideElements);
  const int three = 3;
  OK(cudaMemcpyToSymbol(amount, &three, sizeof three));
  std::atomic<bool> stopping{false};
  int wide_launches = 0;
  std::thread rival([&] {
    const cudaStream_t stream = new_stream();
    for (int visit = 0; !stopping; ++visit) {
      for (int i = 0; i < 60; ++i, ++wide_launches) queue_wide(wide, stream);
      OK(cudaStreamSynchronize(stream));
      pause_for(visit < 20 ? 0 : visit % 7);
    }
  });
  const cudaStream_t stream = new_stream();
  constexpr int kLaunches = 240;
  for (int launch = 0; launch < kLaunches; ++launch) {
    add_to_mirrored<<<kLongBlocks, 256, 0, stream>>>(halves[1 - launch % 2], halves[launch % 2]);
    if (launch % 4 == 3) OK(cudaStreamSynchronize(stream));
  }
  stopping = true;
  rival.join();
  expect(halves[0], kLongBlocks * 256, [](size_t) { return 3 * kLaunches; });
  expect(wide, kWideElements, [=](size_t) { return wide_launches; });
}

CASE(kernel_waits_for_later_launch) {
  constexpr int kRounds = 12;
  int *signals = zeros(kRounds), *out = zeros(kRounds);
  cudaFuncAttributes loaded;
  for (void* kernel : {(void*)wait_for_signal, (void*)send_signal, (void*)count_slowly, (void*)count_widely}) {
    OK(cudaFuncGetAttributes(&loaded, kernel));
  }
  const cudaStream_t waiter = new_stream(), sender = new_stream();
  Company company;
  for (int round = 0; round < kRounds; ++round) {
    wait_for_signal<<<1, 1, 0, waiter>>>(signals + round, out + round);
    pause_for(100);
    send_signal<<<200, 32, 0, sender>>>(signals + round);
    OK(cudaStreamSynchronize(waiter));
    pause_for(round % 3 * 20);
  }
  company.stop_and_check();
  expect(out, kRounds, [](size_t) { return 1; });
}

CASE(captures_beside_competition) {
  int* out = zeros(kBlocks * 64);
  const cudaStream_t stream = new_stream();
  Company company;
  constexpr int kCaptures = 200;
  for (int i = 0; i < kCaptures; ++i) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add_one<<<kBlocks, 64, 0, stream>>>(out);
    pause_for(1);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&exec, graph));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphDestroy(graph));
    pause_for(3);
  }
  company.stop_and_check();
  expect(out, kBlocks * 64, [](size_t) { return kCaptures; });
}

CASE(reset_after_competition) {
  for (int milliseconds : {30, 500, 300}) {
    Company company;
    pause_for(milliseconds);
    company.stop_and_check();
    OK(cudaDeviceReset());
  }
}

CASE(thousands_of_streams) {
  constexpr int kStreams = 3000, kBuffers = 8, kSize = 2000 * 64;
  int* out = zeros(kBuffers * kSize);
  for (int i = 0; i < kStreams; ++i) {
    if (i % kBuffers == 0) OK(cudaDeviceSynchronize());
    const cudaStream_t stream = new_stream();
    add_one<<<2000, 64, 0, stream>>>(out + i % kBuffers * kSize);
    OK(cudaStreamDestroy(stream));
  }
  expect(out, kBuffers * kSize, [](size_t) { return kStreams / kBuffers; });
}

// Runs `end` in a process whose streams compete, at several stages of our work, and returns its last status.
template <class End>
int status_of_ending(End end) {
  int status = 0;
  for (int milliseconds : {20, 80, 400}) {
    if (fork() == 0) {
      int *slow = zeros(kSlowElements), *wide = zeros(kWideElements);
      const cudaStream_t streams[] = {new_stream(), new_stream()};
      const auto stop = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
      while (std::chrono::steady_clock::now() < stop) {
        OK(cudaDeviceSynchronize());
        for (int i = 0; i < 8; ++i) queue_slow(slow, streams[0]), queue_wide(wide, streams[1]);
      }
      end();
    }
    const int before = status;
    REQUIRE(wait(&status) > 0 && (milliseconds == 20 || status == before));
  }
  return status;
}

CASE(exit_with_work_in_flight) {
  REQUIRE(status_of_ending([] { exit(5); }) == W_EXITCODE(5, 0));
}

CASE(exit_from_another_thread) {
  REQUIRE(status_of_ending([] { std::thread([] { exit(6); }).join(); }) == W_EXITCODE(6, 0));
}

CASE(exec_with_work_in_flight) {
  REQUIRE(status_of_ending([] { execl("/bin/sh", "sh", "-c", "exit 7", nullptr); }) == W_EXITCODE(7, 0));
}

CASE(signal_with_work_in_flight) {
  REQUIRE(status_of_ending([] { raise(SIGTERM); }) == SIGTERM);
}

extern "C" __global__ void trap_in_one_block(int block) {
  if (blockIdx.x == block) __trap();
}

CASE(kernel_faults) {
  int *slow = zeros(kSlowElements), *wide = zeros(kWideElements);
  const cudaStream_t streams[] = {new_stream(), new_stream()};
  for (int i = 0; i < 400; ++i) {
    queue_slow(slow, streams[0]), queue_wide(wide, streams[1]);
    if (i % 8 == 0) OK(cudaDeviceSynchronize());
  }
  trap_in_one_block<<<kBlocks, 64, 0, streams[0]>>>(kBlocks / 2);
  REQUIRE(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
  pause_for(20);
  add_one<<<kBlocks, 64, 0, streams[1]>>>(wide);
  REQUIRE(cudaGetLastError() == cudaErrorLaunchFailure);
}

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  OK(cudaGetDriverEntryPointByVersion(name, &function, 12050, cudaEnableDefault, nullptr));
  return reinterpret_cast<Function*>(function);
}
#define DRIVER(name, ...) REQUIRE(driver_function<decltype(name)>(#name)(__VA_ARGS__) == CUDA_SUCCESS)

extern "C" __global__ void mark_sm(int* used) {
  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  used[sm] = 1;
}

CASE(own_green_context) {
  int* used = zeros(1024);
  CUdevResource all, part;
  CUdevResourceDesc description;
  CUgreenCtx green;
  CUstream stream;
  unsigned groups = 1;
  DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevSmResourceSplitByCount, &part, &groups, &all, nullptr, 0, 8);
  DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
  DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  DRIVER(cuGreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);
  Company company;
  for (int i = 0; i < 300; ++i, pause_for(1)) mark_sm<<<kBlocks, 32, 0, stream>>>(used);
  OK(cudaStreamSynchronize(stream));
  company.stop_and_check();
  std::vector<int> seen(1024);
  OK(cudaMemcpy(seen.data(), used, seen.size() * sizeof(int), cudaMemcpyDeviceToHost));
  unsigned sms = 0;
  for (int each : seen) sms += each;
  REQUIRE(sms > 0 && sms <= part.sm.smCount);
}

__managed__ int managed_total = 3;
__constant__ int weights[64];
__device__ const int* chosen_weights;

extern "C" __global__ void choose_weights() { chosen_weights = weights + 32; }
extern "C" __global__ void weigh() {
  if (threadIdx.x == 0) atomicAdd(&managed_total, weights[blockIdx.x % 2] + chosen_weights[0]);
}

// Constants change in stream order, between launches that are still queued.
CASE(managed_and_constant_state) {
  static int values[3][64];
  const cudaStream_t stream = new_stream();
  choose_weights<<<1, 1, 0, stream>>>();
  for (int round = 0; round < 3; ++round) {
    values[round][0] = values[round][1] = round + 1;
    values[round][32] = 10;
    OK(cudaMemcpyToSymbolAsync(weights, values[round], sizeof weights, 0, cudaMemcpyHostToDevice, stream));
    weigh<<<kBlocks, 32, 0, stream>>>();
  }
  OK(cudaDeviceSynchronize());
  REQUIRE(managed_total == 3 + 36 * kBlocks);
}

extern "C" __global__ void add_weight(int* out) {
  if (threadIdx.x == 0) out[blockIdx.x] += weights[blockIdx.x % 64];
}

CASE(constants_in_two_streams) {
  constexpr int kRounds = 50;
  int* out[] = {zeros(kBlocks), zeros(kBlocks)};
  const cudaStream_t streams[] = {new_stream(), new_stream()};
  for (int round = 1; round <= kRounds; ++round) {
    const std::vector<int> values(64, round);
    OK(cudaMemcpyToSymbol(weights, values.data(), sizeof weights));
    OK(cudaDeviceSynchronize());
    for (int i : {0, 1}) add_weight<<<kBlocks, 32, 0, streams[i]>>>(out[i]);
    OK(cudaDeviceSynchronize());
  }
  for (const int* each : out) expect(each, kBlocks, [](size_t) { return kRounds * (kRounds + 1) / 2; });
}

extern "C" __global__ void fill_shared(int* out, int words) {
  extern __shared__ int tile[];
  for (int i = threadIdx.x; i < words; i += blockDim.x) tile[i] = blockIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] += tile[words - 1];
}

CASE(dynamic_shared_limits) {
  int *out = zeros(kBlocks), most;
  OK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  fill_shared<<<kBlocks, 256, 48 << 10>>>(out, 12 << 10);
  fill_shared<<<kBlocks, 256, 49 << 10>>>(out, 1);
  REQUIRE(cudaGetLastError() != cudaSuccess);
  OK(cudaFuncSetAttribute(fill_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  for (int bytes : {49 << 10, most}) fill_shared<<<kBlocks, 256, bytes>>>(out, bytes / 4);
  expect(out, kBlocks, [](size_t block) { return 3 * block; });
}
