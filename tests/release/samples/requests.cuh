// Times requests that arrive now and then, while other work keeps the GPU busy.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "contest.cuh"

inline cudaStream_t stream_with_priority(int priority) {
  cudaStream_t stream;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
  return stream;
}

// Queues its step over and over, two at a time, until it is destroyed.
class Background {
 public:
  struct Progress {
    long steps = 0;
    std::chrono::steady_clock::time_point when;  // the last of them ended
  };

  explicit Background(std::function<void(cudaStream_t)> step) : thread_([this, step] { repeat(step); }) {}
  ~Background() {
    stop_ = true;
    thread_.join();
  }

  Progress progress() const {
    const std::lock_guard lock(mutex_);
    return progress_;
  }

 private:
  void repeat(const std::function<void(cudaStream_t)>& step) {
    const cudaStream_t stream = stream_with_priority(0);
    cudaEvent_t done[2];
    for (cudaEvent_t& event : done) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    for (long steps = 0; !stop_; ++steps) {
      step(stream);
      check(cudaEventRecord(done[steps % 2], stream));
      check(cudaEventSynchronize(done[(steps + 1) % 2]));
      const std::lock_guard lock(mutex_);
      progress_ = {steps, std::chrono::steady_clock::now()};
    }
    check(cudaStreamSynchronize(stream));
  }

  std::atomic<bool> stop_{false};
  mutable std::mutex mutex_;
  Progress progress_;
  std::thread thread_;
};

// Each request's time from being queued to being done, in rising order.
inline std::vector<Seconds> serve(const std::function<void(cudaStream_t)>& request, cudaStream_t stream,
                                  Seconds duration) {
  using Clock = std::chrono::steady_clock;
  std::vector<Seconds> latencies;
  const auto start = Clock::now();
  do {
    // Uneven pauses, so that requests meet every phase of the other work.
    std::this_thread::sleep_for(std::chrono::microseconds(500 + latencies.size() * 389 % 1000));
    const auto arrival = Clock::now();
    request(stream);
    check(cudaStreamSynchronize(stream));
    latencies.push_back(Clock::now() - arrival);
  } while (Clock::now() - start < duration);
  std::ranges::sort(latencies);
  return latencies;
}

// In the form that bench/run.py reads.
inline void print_figure(const std::string& name, double value, const char* unit) {
  std::printf("%s: %.1f %s\n", name.c_str(), value, unit);
}

inline void print_latencies(const std::string& name, const std::vector<Seconds>& latencies) {
  print_figure(name + " median", 1e6 * latencies[latencies.size() / 2].count(), "us");
  print_figure(name + " p99", 1e6 * latencies[latencies.size() * 99 / 100].count(), "us");
}

// Warms up for twice the duration, then prints the requests' latencies and the background's speed.
inline void serve_beside(const Background& background, const std::function<void(cudaStream_t)>& request,
                         cudaStream_t stream, Seconds duration) {
  serve(request, stream, 2 * duration);
  const Background::Progress before = background.progress();
  print_latencies("request", serve(request, stream, duration));
  const Background::Progress after = background.progress();
  const double steps = static_cast<double>(after.steps - before.steps);
  print_figure("background", steps == 0 ? 0 : steps / Seconds(after.when - before.when).count(), "steps/s");
}
