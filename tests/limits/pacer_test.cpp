// The pacer on a made-up clock and GPU. The linker sends the clock and sleeps here.

#include "limits/pacer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <deque>

namespace elastic::limits {
namespace {

using namespace std::chrono_literals;

Seconds now = 1h;

/// A stream is the time at which its work ends, and an event the time at which it passes.
Seconds& time_in(void* handle) { return *static_cast<Seconds*>(handle); }

void use_made_up_driver() {
  static std::deque<Seconds> events;
  driver::Api api{};
  api.cuCtxPushCurrent = [](CUcontext) { return CUDA_SUCCESS; };
  api.cuCtxPopCurrent = [](CUcontext*) { return CUDA_SUCCESS; };
  api.cuThreadExchangeStreamCaptureMode = [](CUstreamCaptureMode*) { return CUDA_SUCCESS; };
  api.cuEventCreate = [](CUevent* event, unsigned) {
    *event = reinterpret_cast<CUevent>(&events.emplace_back());
    return CUDA_SUCCESS;
  };
  api.cuEventRecord = [](CUevent event, CUstream stream) {
    time_in(event) = std::max(time_in(stream), now += 1us);
    return CUDA_SUCCESS;
  };
  api.cuEventQuery = [](CUevent event) { return time_in(event) <= (now += 1us) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; };
  api.cuEventElapsedTime = [](float* milliseconds, CUevent start, CUevent end) {
    *milliseconds = static_cast<float>((time_in(end) - time_in(start)) / 1ms);
    now += 1us;
    return CUDA_SUCCESS;
  };
  driver::use_api(api);
}

class Program {
 public:
  explicit Program(double share) : share_(share) { use_made_up_driver(); }

  void launch(Seconds length, std::uint64_t kind = 0, std::size_t stream = 0) {
    auto* const handle = reinterpret_cast<CUstream>(&streams_[stream]);
    pacer_.before_launch(stream, handle, {kind}, share_);
    streams_[stream] = std::max(streams_[stream], now += 4us) + length;
    busy_ += length;
    pacer_.after_launch(stream, handle, {kind});
  }
  void launch_many(int count, Seconds length) {
    for (int each = 0; each < count; ++each) launch(length);
  }
  void order_second_stream_after_first() { streams_[1] = std::max(streams_[0], streams_[1]); }
  void wait() { now = std::max(now, std::ranges::max(streams_)) + 3us; }

  Seconds age() const { return now - start_; }
  double part() const { return busy_ / age(); }

 private:
  const double share_;
  const Seconds start_ = now;
  peers::Rests rests_;
  Allowance allowance_{rests_};
  Pacer pacer_{nullptr, allowance_, nullptr};
  std::array<Seconds, 2> streams_{};
  Seconds busy_{};
};

TEST(Pacer, TheTimeOfALaunchCallIsNoWork) {
  for (const Seconds length : {10us, 20us, 40us, 1000us}) {
    Program program(0.25);
    for (; program.age() < 2s; program.wait()) program.launch(length);
    EXPECT_NEAR(program.part(), 0.25, 0.02) << length.count();
  }
}

TEST(Pacer, BriefLaunchesCountOnceIfAnotherStreamFollowsThem) {
  for (const int brief : {3, 4, 8}) {
    Program program(0.5);
    for (; program.age() < 5s; program.wait()) {
      program.launch_many(brief, 200us);
      program.order_second_stream_after_first();
      program.launch(50us, 1, 1);
    }
    EXPECT_NEAR(program.part(), 0.5, 0.02) << brief;
  }
}

TEST(Pacer, ABriefKernelThatBecomesLongKeepsTheLimit) {
  for (const Seconds length : {10ms, 100ms, 400ms}) {
    Program program(0.25);
    program.launch_many(100, 20us);
    program.wait();
    program.launch_many(1000, length);
    program.wait();
    EXPECT_NEAR(program.part(), 0.25, 0.02) << length.count();
  }
}

TEST(Pacer, ALongLaunchOfABriefKernelCountsAtTheEndOfEachStep) {
  for (const int brief : {100, 400, 401, 402, 403, 1000}) {
    Program program(0.25);
    for (; program.age() < 20s; program.wait()) {
      program.launch_many(brief, 20us);
      program.launch(5ms);
    }
    EXPECT_NEAR(program.part(), 0.25, 0.02) << brief;
  }
}

}  // namespace

Clock::time_point read_clock() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");
Clock::time_point read_clock() { return Clock::time_point(in_ticks(now += 20ns)); }

int pass_time(const timespec* time, timespec* left) asm("__wrap_nanosleep");
int pass_time(const timespec* time, timespec* /*left*/) {
  now += Seconds(time->tv_sec) + std::chrono::nanoseconds(time->tv_nsec) + 50us;
  return 0;
}

}  // namespace elastic::limits
