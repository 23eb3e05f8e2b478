// Times how soon a running kernel of 20 ms is back at 95% of its speed alone when its partner stops.
// Every block stamps the GPU's clock, so the speed is known within a launch. Run it with and without the library.
#include "../samples/requests.cuh"
#include "../samples/workloads.cuh"

namespace {

using namespace std::chrono_literals;

constexpr unsigned kBinShift = 14;  // of nanoseconds
constexpr double kBinMicroseconds = (1 << kBinShift) / 1e3;
constexpr std::size_t kBins = 1 << 22;
constexpr std::size_t kWindow = 32;  // bins over which speed is taken
constexpr unsigned kBlocksPerSm = 8800;
constexpr int kStops = 30;

__device__ unsigned current_bin() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return (now >> kBinShift) % kBins;
}

__global__ void stamp(unsigned* bin) { *bin = current_bin(); }

__global__ void iterate_and_count(unsigned* blocks_by_bin, float c) {
  float x[8];
  for (int i = 0; i < 8; ++i) x[i] = 0.05F * i + 1e-4F * threadIdx.x;
#pragma unroll 16
  for (int round = 0; round < 256; ++round) {
    for (float& value : x) value = value * value + c;
  }
  float sum = 0;
  for (float value : x) sum += value;
  if (threadIdx.x == 0 || sum < 0) atomicAdd(&blocks_by_bin[current_bin()], 1);
}

void keep_busy(const Workload& work, cudaStream_t stream, Seconds duration) {
  const auto end = std::chrono::steady_clock::now() + duration;
  cudaEvent_t done[2];
  for (cudaEvent_t& event : done) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (int step = 0; std::chrono::steady_clock::now() < end; ++step) {
    work.launch(stream);
    check(cudaEventRecord(done[step % 2], stream));
    check(cudaEventSynchronize(done[(step + 1) % 2]));
  }
  for (cudaEvent_t event : done) check(cudaEventDestroy(event));
}

struct Timeline {
  std::vector<unsigned> blocks_by_bin;
  std::vector<unsigned> stamps;  // while it is alone, then at each stop

  double speed(std::size_t from, std::size_t bins) const {
    double blocks = 0;
    for (std::size_t bin = from; bin < from + bins; ++bin) blocks += blocks_by_bin[bin % kBins];
    return blocks / bins;
  }
};

template <class T>
std::vector<T> download(const T* device, std::size_t count) {
  std::vector<T> values(count);
  check(cudaMemcpy(values.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

Timeline run_beside(const Workload& partner, Seconds warm_up) {
  unsigned* bins = nullptr;
  check(cudaMalloc(&bins, (kBins + kStops + 1) * sizeof(unsigned)));
  check(cudaMemset(bins, 0, kBins * sizeof(unsigned)));
  unsigned* stamps = bins + kBins;
  const cudaStream_t stream = stream_with_priority(0);
  const unsigned blocks = kBlocksPerSm * sm_count();
  stamp<<<1, 1, 0, stream>>>(stamps);
  check(cudaDeviceSynchronize());
  std::this_thread::sleep_for(1100ms);  // until the next stream is alone
  {
    const Background background(
        [=](cudaStream_t on) { iterate_and_count<<<blocks, kBlockThreads, 0, on>>>(bins, 0.1F); });
    std::this_thread::sleep_for(100ms);
    stamp<<<1, 1, 0, stream>>>(stamps);
    keep_busy(partner, stream, warm_up);
    for (int stop = 1; stop <= kStops; ++stop) {
      keep_busy(partner, stream, 50ms + stop * 1300us);
      stamp<<<1, 1, 0, stream>>>(stamps + stop);
      check(cudaStreamSynchronize(stream));
      std::this_thread::sleep_for(30ms);
    }
  }
  return {download(bins, kBins), download(stamps, kStops + 1)};
}

void print_recovery(const std::string& name, const Timeline& timeline) {
  constexpr std::size_t kAloneBins = 3000;
  const double alone = timeline.speed(timeline.stamps[0] + kBins - kAloneBins, kAloneBins);
  std::vector<double> delays;
  double before = 0;
  for (int stop = 1; stop <= kStops; ++stop) {
    const std::size_t first = timeline.stamps[stop];
    before += timeline.speed(first + kBins - 4 * kWindow, 4 * kWindow) / alone / kStops;
    std::size_t waited = 0;
    while (waited < kAloneBins && timeline.speed(first + waited, kWindow) < 0.95 * alone) ++waited;
    delays.push_back(waited * kBinMicroseconds);
  }
  std::ranges::sort(delays);
  print_figure(name + ", a launch alone", kBlocksPerSm * sm_count() / alone * kBinMicroseconds / 1e3, "ms");
  print_figure(name + ", speed before the stop", 100 * before, "%");
  print_figure(name + ", recovery median", delays[kStops / 2], "us");
  print_figure(name + ", recovery worst", delays.back(), "us");
}

}  // namespace

int main(int argc, char** argv) {
  const Seconds warm_up = parse_duration(argc, argv);
  for (const Workload& partner : {arithmetic("arithmetic", 128), bandwidth("bandwidth", 512)})
    print_recovery(std::string("beside ") + partner.name, run_beside(partner, warm_up));
}
