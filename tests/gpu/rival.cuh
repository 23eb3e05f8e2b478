// Competition for a case's stream. Default settings change a launch only after two streams have competed for a while,
// and only if that pays, so a case's kernel sweeps memory while the rival's does arithmetic.
#pragma once
#include <cuda.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "case.cuh"

constexpr int kThreads = 256;
constexpr int kMostSteps = 8192;       // of one call of repeat
constexpr double kUntilSettled = 2.2;  // seconds: enough to compile, to search, and to search again

// A block that is stuck at a barrier cannot give up by itself.
static const unsigned last_resort = alarm(15);

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
inline void busy_for(double seconds) {
  for (double end = now() + seconds; now() < end;) {
  }
}
template <class Condition>
bool within(double seconds, Condition holds) {
  for (double end = now() + seconds; !holds(); std::this_thread::yield())
    if (now() > end) return holds();
  return true;
}

inline volatile int* mapped_zeros(size_t n) {
  void* memory = nullptr;
  OK(cudaHostAlloc(&memory, n * sizeof(int), cudaHostAllocMapped));
  memset(memory, 0, n * sizeof(int));
  return static_cast<volatile int*>(memory);
}

// Reads 64 KiB of zeros a pass and returns their sum. A pass of kBlocks blocks takes an H100 about 0.45 ms.
constexpr int kSwept = 4096;
inline const int4* new_ballast() { return (int4*)zeros(size_t(kBlocks) * kSwept * 4); }
template <int kBlockThreads = kThreads>
__device__ int sweep(const int4* ballast, int passes = 1, unsigned block = blockIdx.x, unsigned thread = threadIdx.x) {
  int sum = 0;
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
    const int4* mine = ballast + (block + pass * 2503) % kBlocks * kSwept + thread;
#pragma unroll 4
    for (int i = 0; i < kSwept; i += kBlockThreads) {
      int4 v = mine[i];
      sum += v.x + v.y + v.z + v.w;
    }
  }
  return sum;
}

// Calls step(0), step(1)... with a few of them queued, for as long as goes_on(steps). Returns how many have run.
template <class Condition, class Step>
int repeat_while(cudaStream_t stream, Condition goes_on, Step step) {
  constexpr int kQueued = 4;
  cudaEvent_t done[kQueued];
  for (auto& e : done) OK(cudaEventCreateWithFlags(&e, cudaEventDisableTiming));
  int steps = 0;
  for (; goes_on(steps); ++steps) {
    step(steps);
    OK(cudaEventRecord(done[steps % kQueued], stream));
    OK(cudaEventSynchronize(done[(steps + 1) % kQueued]));
  }
  OK(cudaStreamSynchronize(stream));
  OK(cudaGetLastError());
  for (auto& e : done) OK(cudaEventDestroy(e));
  return steps;
}
template <class Step>
int repeat(cudaStream_t stream, double seconds, Step step) {
  const double end = now() + seconds;
  return repeat_while(
      stream, [=](int steps) { return steps < kMostSteps && now() < end; }, step);
}

// The call through a pointer ties the rival to its own code, so it is the case's kernel that has to make room.
__device__ int to_int(float x) { return x; }
__device__ int (*rival_finish)(float) = to_int;
extern "C" __global__ void rival_arithmetic(int* out, int rounds) {
  float v[8], sum = 0;
  for (int i = 0; i < 8; ++i) v[i] = threadIdx.x * 1e-3f + i;
#pragma unroll 16
  for (int n = 0; n < rounds; ++n)
    for (int i = 0; i < 8; ++i) v[i] = v[i] * 0.999f + 0.5f;
  for (int i = 0; i < 8; ++i) sum += v[i];
  if (sum < 0) *out = rival_finish(sum);
}

// Keeps its stream busy from its own thread for as long as it lives. All rivals use the same stream.
class Rival {
 public:
  static cudaStream_t stream() {
    static cudaStream_t one = new_stream();
    return one;
  }
  Rival() {
    static int* out = zeros(1);
    auto step = [s = stream()](int) { rival_arithmetic<<<kBlocks, kThreads, 0, s>>>(out, 512); };
    step(0);  // loads the kernel now, which waits for an idle GPU
    thread_ = std::thread([this, step] {
      repeat_while(
          stream(), [this](int) { return !stops_; }, step);
    });
  }
  ~Rival() {
    stops_ = true;
    thread_.join();
  }

 private:
  std::atomic<bool> stops_{false};
  std::thread thread_;
};

template <class Step>
int compete(cudaStream_t stream, double seconds, Step step) {
  Rival rival;
  return repeat(stream, seconds, step);
}

// Makes a call from another thread, 0 to 30 us after each cue, so that some meet the call that follows the cue.
class Intruder {
 public:
  template <class Call>
  explicit Intruder(Call call)
      : thread_([this, call] {
          OK(cudaSetDevice(0));
          while (!stops_) {
            if (calls_ == cues_) continue;
            busy_for(calls_ % 16 * 2e-6);
            call(calls_.load());
            ++calls_;
          }
        }) {}
  ~Intruder() {
    stops_ = true;
    thread_.join();
  }
  void cue() {
    if (is_idle()) ++cues_;
  }
  bool is_idle() const { return calls_ == cues_; }

 private:
  std::atomic<int> cues_{0}, calls_{0};
  std::atomic<bool> stops_{false};
  std::thread thread_;
};

// Queues the launches, then sets the flag that their stream waits for. If the host blocks, a watchdog sets it.
template <class Step>
bool queues_before_release(volatile int* flag, int launches, Step step) {
  std::atomic<int> queued{0};
  bool fits = false;
  std::thread watchdog([&] {
    fits = within(1, [&] { return queued == launches; });
    if (!fits) printf("the host blocked after %d of %d launches\n", queued.load(), launches);
    *flag = 1;
  });
  for (; queued < launches; ++queued) step(queued.load());
  watchdog.join();
  return fits;
}

// What the program writes to stderr during the call.
template <class Call>
std::string stderr_of(Call call) {
  FILE* file = tmpfile();
  const int original = dup(2);
  REQUIRE(file && dup2(fileno(file), 2) == 2);
  call();
  fflush(stderr);
  dup2(original, 2);
  std::string text(1 << 16, 0);
  rewind(file);
  text.resize(fread(text.data(), 1, text.size(), file));
  return text;
}
