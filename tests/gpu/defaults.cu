// Programs that pass natively and that must also pass with no settings, once their streams have competed.
// Run one at a time: beside another process the streams gain too little to be changed, and a pass proves nothing.
#include <cassert>

#include "rival.cuh"

// ---- Results

// The assembler chooses which products to fuse with a sum, and it goes by where the operands live.
__constant__ float damping = 0.9371f, force = 1.7093f, time_step = 0.3137f;
extern "C" __global__ void integrate(const int4* ballast, float* out, int steps) {
  float x = threadIdx.x * 0.0173f + sweep(ballast), v = 0;
  for (int i = 0; i < steps; ++i) v = v * damping + x - force * time_step;
  out[threadIdx.x] = v;
}
CASE(constants_round_alike) {
  const int4* ballast = new_ballast();
  float *first = (float*)zeros(kThreads), *later = (float*)zeros(kMostSteps * kThreads);
  int steps = 3;
  // Alone and cooperative, so that there is no reason to change it.
  void* args[] = {&ballast, &first, &steps};
  OK(cudaLaunchCooperativeKernel((void*)integrate, 1, kThreads, args));
  int bits[kThreads];
  OK(cudaMemcpy(bits, first, sizeof bits, cudaMemcpyDeviceToHost));
  cudaStream_t s = new_stream();
  int launches =
      compete(s, 1.5, [&](int i) { integrate<<<kBlocks, kThreads, 0, s>>>(ballast, later + i * kThreads, steps); });
  expect((int*)later, launches * kThreads, [&](size_t i) { return bits[i % kThreads]; });
}

// Every thread reads `taken` at the same address, with no race, and yet each warp finds another value there.
extern "C" __global__ void first_three_warps(const int4* ballast, int* out) {
  __shared__ int lock, taken, tile[3 * 32];
  const int mine = blockIdx.x + sweep(ballast), lane = threadIdx.x % 32;
  if (threadIdx.x == 0) lock = taken = 0;
  __syncthreads();
  if (lane == 0)
    for (int tries = 0; atomicCAS(&lock, 0, 1) && tries < 1 << 24; ++tries) {
    }
  __threadfence_block();
  __syncwarp();
  const int place = taken;
  __syncwarp();
  if (lane == 0) {
    taken = place + 1;
    __threadfence_block();
    atomicExch(&lock, 0);
  }
  if (place >= 3) return;
  tile[place * 32 + lane] = mine;
  __syncthreads();
  if (lane == 0) atomicAdd(out + blockIdx.x, tile[(place + 1) % 3 * 32 + 31] == blockIdx.x);
}
CASE(return_decided_under_lock) {
  const int4* ballast = new_ballast();
  int* out = zeros(kBlocks);
  cudaStream_t s = new_stream();
  int launches = compete(s, 1.5, [&](int) { first_three_warps<<<kBlocks, kThreads, 0, s>>>(ballast, out); });
  expect(out, kBlocks, [=](size_t) { return 3 * launches; });
}

// Scratch space is often sized by how many blocks can be resident. The case only counts the slots in use.
extern "C" __global__ void borrow_slot(const int4* ballast, int* in_use, int slots, int* overflows) {
  if (threadIdx.x == 0 && atomicAdd(in_use, 1) >= slots) *overflows = 1;
  if (sweep<16>(ballast)) *overflows = 2;
  // Reading the result keeps the block resident until the slot is back.
  if (threadIdx.x == 0 && atomicSub(in_use, 1) <= 0) *overflows = 3;
}
CASE(pool_sized_by_occupancy) {
  int sms, per_sm;
  OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, borrow_slot, 16, 0));
  const int4* ballast = new_ballast();
  int *in_use = zeros(1), *overflows = zeros(1);
  cudaStream_t s = new_stream();
  compete(s, 2.6, [&](int) { borrow_slot<<<kBlocks, 16, 0, s>>>(ballast, in_use, sms * per_sm, overflows); });
  expect(overflows, 1, [](size_t) { return 0; });
}

// Without RTTI, the address of a name serves as a type's tag. It is the same in every kernel.
__device__ const char* particle_tag() { return __func__; }
extern "C" __global__ void set_tag(const char** tag) { *tag = particle_tag(); }
extern "C" __global__ void count_tagged(const int4* ballast, const char** tag, int* out) {
  if (sweep(ballast) == threadIdx.x) out[blockIdx.x] += *tag == particle_tag();
}
CASE(name_keeps_its_address) {
  const int4* ballast = new_ballast();
  int* out = zeros(kBlocks);
  auto tag = (const char**)zeros(2);
  cudaStream_t s = new_stream();
  set_tag<<<1, 1, 0, s>>>(tag);
  int launches = compete(s, 1.5, [&](int) { count_tagged<<<kBlocks, kThreads, 0, s>>>(ballast, tag, out); });
  expect(out, kBlocks, [=](size_t) { return launches; });
}

extern "C" __global__ void checked(const int4* ballast, int bad_block) {
  const int sum = sweep(ballast);
  assert(blockIdx.x != bad_block || threadIdx.x + sum != 77);
}
CASE(assert_names_its_block) {
  const int4* ballast = new_ballast();
  cudaStream_t s = new_stream();
  compete(s, kUntilSettled, [&](int) { checked<<<kBlocks, kThreads, 0, s>>>(ballast, -1); });
  cudaError_t status;
  std::string message = stderr_of([&] {
    checked<<<kBlocks, kThreads, 0, s>>>(ballast, 19997);
    status = cudaStreamSynchronize(s);
  });
  fputs(message.c_str(), stdout);
  REQUIRE(status == cudaErrorAssert);
  REQUIRE(message.find("block: [19997,0,0], thread: [77,0,0]") != message.npos);
}

// ---- One call stays one: another thread's work comes wholly before it or wholly after it

// Threads may return before its barrier, so it can only be divided into several launches.
extern "C" __global__ void note_values(const int4* ballast, const int* values, int* seen) {
  if (sweep(ballast, 3)) return;
  __syncthreads();
  if (threadIdx.x == 0) atomicOr(seen, 1 << values[blockIdx.x] % 8);
}
CASE(memset_from_other_thread) {
  const int4* ballast = new_ballast();
  int *values = zeros(kBlocks), *seen = zeros(kMostSteps), launches;
  cudaStream_t s = new_stream(cudaStreamDefault);
  {
    Intruder other([=](int n) { OK(cudaMemset(values, n % 8, kBlocks * sizeof(int))); });
    launches = compete(s, kUntilSettled, [&](int i) {
      if (i % 4 == 3) other.cue();
      note_values<<<kBlocks, kThreads, 0, s>>>(ballast, values, seen + i);
    });
  }
  std::vector<int> masks(launches);
  OK(cudaMemcpy(masks.data(), seen, launches * sizeof(int), cudaMemcpyDeviceToHost));
  for (int mask : masks) REQUIRE(__builtin_popcount(mask) == 1);
}

extern "C" __global__ void compare_ends(const int* words, size_t n, int* torn) { *torn += words[0] != words[n - 1]; }
CASE(memset_during_large_copy) {
  const size_t n = 8 << 20, few = 16 << 10;
  int *host = (int*)mapped_zeros(n), *large = zeros(n), *small = zeros(few), *torn = zeros(1);
  cudaStream_t s = new_stream(cudaStreamDefault), beside = new_stream();
  Intruder other([=](int) { OK(cudaMemset(large, 1, n * sizeof(int))); });
  for (int round = 0; round < 200; ++round) {
    // Another stream's small copies are the reason to cut up a large one.
    OK(cudaMemcpyAsync(small, host, few * sizeof(int), cudaMemcpyHostToDevice, beside));
    other.cue();
    OK(cudaMemcpyAsync(large, host, n * sizeof(int), cudaMemcpyHostToDevice, s));
    REQUIRE(within(5, [&] { return other.is_idle(); }));
    compare_ends<<<1, 1, 0, s>>>(large, n, torn);
    OK(cudaDeviceSynchronize());
  }
  expect(torn, 1, [](size_t) { return 0; });
}

// ---- Progress

extern "C" __global__ void count_launch(const int4* ballast, int* out) {
  if (sweep(ballast) == threadIdx.x) ++out[blockIdx.x];
}

void wait_for(cudaStream_t s, volatile int* flag, int at_least) {
  decltype(&cuStreamWaitValue32) wait = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuStreamWaitValue32", (void**)&wait, 12000, cudaEnableDefault));
  REQUIRE(wait(s, CUdeviceptr(flag), at_least, CU_STREAM_WAIT_VALUE_GEQ) == CUDA_SUCCESS);
}

// The driver's queue holds about a thousand calls. Any that are added to the program's fill it before the release.
template <class Step>
int run_batch_behind_flag(cudaStream_t s, int batch, Step step) {
  volatile int* flag = mapped_zeros(1);
  wait_for(s, flag, 0);  // an earlier batch, already released
  int launches;
  bool fits;
  {
    Rival rival;
    launches = repeat(s, 1.9, step);
    wait_for(s, flag, 1);
    fits = queues_before_release(flag, batch, step);
  }
  OK(cudaStreamSynchronize(s));
  REQUIRE(fits);
  return launches + batch;
}
CASE(batch_queued_behind_flag) {
  const int4* ballast = new_ballast();
  int* out = zeros(kBlocks);
  cudaStream_t s = new_stream();
  int launches = run_batch_behind_flag(s, 1000, [&](int) { count_launch<<<kBlocks, kThreads, 0, s>>>(ballast, out); });
  expect(out, kBlocks, [=](size_t) { return launches; });
}
CASE(small_batch_queued_behind_flag) {
  const int4* ballast = new_ballast();
  int *values = zeros(kBlocks), *seen = zeros(1);
  cudaStream_t s = new_stream();
  run_batch_behind_flag(s, 50, [&](int) { note_values<<<kBlocks, kThreads, 0, s>>>(ballast, values, seen); });
  expect(seen, 1, [](size_t) { return 1; });
}

// The consumer leaves each SM exactly the shared memory that one of the producer's blocks asks for.
extern "C" __global__ void consumer(volatile int* resident, const int* produced, int wanted, int* starved) {
  resident[blockIdx.x] = 1;
  __threadfence_system();
  if (!await(produced, wanted)) *starved = 1;
}
extern "C" __global__ void producer(const int4* ballast, int* produced) {
  extern __shared__ int sums[];
  sums[threadIdx.x] = sweep(ballast);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(produced, 1 + sums[blockIdx.x % kThreads]);
}
struct ExactFit {
  int sms, small, large;  // the last two are the producer's and the consumer's shared bytes
};
ExactFit fit_exactly(std::initializer_list<void*> kernels) {
  cudaDeviceProp gpu;
  OK(cudaGetDeviceProperties(&gpu, 0));
  const int small = kThreads * sizeof(int);
  const int large = gpu.sharedMemPerMultiprocessor - 2 * gpu.reservedSharedMemPerBlock - small;
  OK(cudaFuncSetAttribute(consumer, cudaFuncAttributeMaxDynamicSharedMemorySize, large));
  for (void* kernel : kernels)
    OK(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, cudaSharedmemCarveoutMaxShared));
  return {gpu.multiProcessorCount, small, large};
}
CASE(producer_fits_beside_consumer) {
  const ExactFit fit = fit_exactly({(void*)consumer, (void*)producer, (void*)rival_arithmetic});
  const int sms = fit.sms, small = fit.small, large = fit.large;
  const int4* ballast = new_ballast();
  int *produced = zeros(1), *starved = zeros(1), launches = 0;
  volatile int* resident = mapped_zeros(4 * sms);
  cudaStream_t s = new_stream();
  auto produce = [&](int) {
    producer<<<kBlocks, kThreads, small, s>>>(ballast, produced);
    ++launches;
  };
  consumer<<<sms, 1, large, s>>>(resident, produced, 0, starved);  // loads it while the GPU is idle
  for (int round = 0; round < 3; ++round) {
    compete(s, 0.7, produce);
    consumer<<<sms, 1, large, Rival::stream()>>>(resident += sms, produced, (launches + 1) * kBlocks, starved);
    for (int sm = 0; sm < sms; ++sm) REQUIRE(within(1, [&] { return resident[sm] != 0; }));
    produce(0);
    expect(starved, 1, [](size_t) { return 0; });
  }
}

// Here the producer is queued first, behind other work, so the consumer still starts before it.
extern "C" __global__ void linger() { delay(40'000'000); }
CASE(consumer_overtakes_queued_producer) {
  const ExactFit fit = fit_exactly({(void*)consumer, (void*)producer, (void*)rival_arithmetic, (void*)linger});
  const int sms = fit.sms, small = fit.small, large = fit.large;
  const int4* ballast = new_ballast();
  int *produced = zeros(1), *starved = zeros(1);
  volatile int* resident = mapped_zeros(sms);
  cudaStream_t s = new_stream();
  auto produce = [&](int) { producer<<<kBlocks, kThreads, small, s>>>(ballast, produced); };
  linger<<<1, 1, 0, s>>>();
  const int launches = compete(s, kUntilSettled, produce);
  linger<<<1, 1, 0, s>>>();
  produce(0);
  consumer<<<sms, 1, large, Rival::stream()>>>(resident, produced, (launches + 1) * kBlocks, starved);
  expect(starved, 1, [](size_t) { return 0; });
}

// The pool takes all that was free before the streams competed, but for what the driver itself may round up.
CASE(pool_planned_at_the_start) {
  const int4* ballast = new_ballast();
  int* out = zeros(kBlocks);
  cudaStream_t s = new_stream();
  auto step = [&](int) { count_launch<<<kBlocks, kThreads, 0, s>>>(ballast, out); };
  compete(s, 0.002, step);
  size_t free_bytes, total_bytes;
  OK(cudaMemGetInfo(&free_bytes, &total_bytes));
  compete(s, kUntilSettled, step);
  void* pool;
  OK(cudaMalloc(&pool, free_bytes - (8 << 20)));
}

// Up to eight streams have a hardware queue each, so one can release another. Streams added to those use them up.
extern "C" __global__ void set_flag(volatile int* flag, int value) { *flag = value; }
CASE(later_streams_stay_independent) {
  const int4* ballast = new_ballast();
  int *values = zeros(kBlocks), *seen = zeros(1);
  volatile int* flag = mapped_zeros(1);
  cudaStream_t s = new_stream();
  set_flag<<<1, 1, 0, s>>>(flag, 0);
  compete(s, kUntilSettled, [&](int) { note_values<<<kBlocks, kThreads, 0, s>>>(ballast, values, seen); });
  for (int round = 1; round <= 4; ++round) {
    cudaStream_t later = new_stream();
    for (cudaStream_t waiting : {s, Rival::stream()}) wait_for(waiting, flag, round);
    set_flag<<<1, 1, 0, later>>>(flag, round);
    const bool released = within(1, [&] { return *flag == round; });
    *flag = round;
    OK(cudaDeviceSynchronize());
    REQUIRE(released);
  }
}

// The library asks now and then whether a wait has ended, and no stream may be stuck behind that question.
CASE(streams_go_on_beside_a_long_wait) {
  const int4* ballast = new_ballast();
  int *values = zeros(kBlocks), *seen = zeros(1);
  volatile int* flag = mapped_zeros(1);
  cudaStream_t s = new_stream(), waiting = new_stream();
  const cudaStream_t others[] = {new_stream(), new_stream(), new_stream(), new_stream()};
  auto step = [&](int) { note_values<<<kBlocks, kThreads, 0, s>>>(ballast, values, seen); };
  compete(s, 0.002, step);
  wait_for(waiting, flag, 1);
  std::atomic<bool> has_ended{false};
  bool was_in_time = false;
  std::thread watchdog([&] {
    was_in_time = within(4, [&] { return has_ended.load(); });
    *flag = 1;
  });
  compete(s, 1.5, step);
  for (cudaStream_t other : others) {
    note_values<<<1, kThreads, 0, other>>>(ballast, values, seen);
    OK(cudaStreamSynchronize(other));
  }
  has_ended = true;
  watchdog.join();
  OK(cudaDeviceSynchronize());
  REQUIRE(was_in_time);
}

// ---- Priority: an urgent request starts when any block of a batch ends, long before the batch does

extern "C" __global__ void take_number(const int4* ballast, int* started, int* numbers) {
  if (threadIdx.x == 0) numbers[blockIdx.x] = atomicAdd(started, 1);
  if (sweep(ballast, 5)) *numbers = -1;
}
struct Batch {
  const int4* ballast = new_ballast();
  int *started = zeros(1), *numbers = zeros(kBlocks), *number_of_request = zeros(1);
  cudaStream_t stream = new_stream(), of_requests = new_stream();

  void launch() { take_number<<<kBlocks, kThreads, 0, stream>>>(ballast, started, numbers); }
  void request(cudaLaunchAttribute* attribute) {
    cudaLaunchConfig_t config{1, kThreads, 0, of_requests, attribute, attribute ? 1u : 0u};
    OK(cudaLaunchKernelEx(&config, take_number, ballast, started, number_of_request));
  }
  bool is_overtaken(cudaLaunchAttribute* attribute) {
    OK(cudaMemset(started, 0, sizeof(int)));
    OK(cudaDeviceSynchronize());
    busy_for(10e-3);
    launch();
    busy_for(200e-6);
    request(attribute);
    OK(cudaDeviceSynchronize());
    int number;
    OK(cudaMemcpy(&number, number_of_request, sizeof number, cudaMemcpyDeviceToHost));
    printf("the request started after %d blocks\n", number);
    return number < kBlocks * 3 / 4;
  }
  void expect_overtaking(cudaLaunchAttribute* attribute) {
    // A driver may ignore a priority, and then there is nothing to keep.
    if (!is_overtaken(attribute)) return void(puts("skipped: the priority has no effect to begin with"));
    int late = 0;
    for (int round = 0; round < 5; ++round) {
      compete(stream, 0.45, [&](int) { launch(); });
      late += !is_overtaken(attribute);
    }
    REQUIRE(late <= 1);  // one may be the host's fault
  }
};
cudaLaunchAttribute highest_priority() {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributePriority;
  OK(cudaDeviceGetStreamPriorityRange(nullptr, &attribute.val.priority));
  return attribute;
}
CASE(priority_of_a_launch) {
  Batch batch;
  cudaLaunchAttribute urgent = highest_priority();
  batch.request(&urgent);
  batch.expect_overtaking(&urgent);
}
CASE(priority_raised_later) {
  Batch batch;
  batch.request(nullptr);
  cudaLaunchAttribute urgent = highest_priority();
  if (cudaStreamSetAttribute(batch.of_requests, urgent.id, &urgent.val) != cudaSuccess)
    return void(puts("skipped: the driver refuses to change a priority"));
  batch.expect_overtaking(nullptr);
}
