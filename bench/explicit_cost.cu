// Explicit launches: what the host pays for one, and the STP of an arithmetic stream beside a bandwidth stream under
// several divisions. Which is best depends on the kernel, so there are two.

#include <elastic/elastic.hpp>
#include <string>
#include <thread>

#include "../samples/requests.cuh"
#include "../samples/workloads.cuh"
#include "trains.cuh"

namespace {

struct SizedLaunch {
  const elastic::Size* size;

  template <class Kernel, class... Arguments>
  void operator()(Kernel kernel, unsigned blocks, cudaStream_t stream, Arguments... arguments) const {
    elastic::launch(kernel, {blocks, kBlockThreads, 0, stream, *size}, arguments...);
  }
};

__global__ void store(float* out, float value) { out[thread_index()] = value; }

void time_launches() {
  const elastic::Stream stream;
  const unsigned blocks = sm_count();
  float* out = device_array(blocks * kBlockThreads, 1).data();
  const elastic::Config config{blocks, kBlockThreads, 0, stream, elastic::share(0.5)};
  elastic::prepare(store, config);
  std::vector<double> ordinary, added, added_in_all, resizable;
  for (int train = 0; train < 100; ++train) {
    const Train plain = run_train(200, [&] { store<<<blocks, kBlockThreads, 0, stream>>>(out, 1); });
    const Train sized = run_train(200, [&] { elastic::launch(store, config, out, 1); });
    ordinary.push_back(plain.queued_us);
    added.push_back(sized.queued_us - plain.queued_us);
    added_in_all.push_back(sized.done_us - plain.done_us);
    resizable.push_back(
        run_train(50, [&] { static_cast<void>(elastic::launch_resizable(store, config, out, 1)); }).queued_us);
  }
  print_figure("ordinary launch", 1e3 * median(ordinary), "ns");
  print_figure("explicit launch, added on the host", 1e3 * median(added), "ns");
  print_figure("explicit launch, added until it has run", 1e3 * median(added_in_all), "ns");
  print_figure("resizable launch", 1e3 * median(resizable), "ns");
}

// The arithmetic of the tenant `fma`.
__global__ void multiply_add(float* out, int rounds) {
  float x[8], sum = 0;
  for (int i = 0; i < 8; ++i) x[i] = 1e-3f * threadIdx.x + i;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    for (float& value : x) value = value * 0.999f + 0.5f;
  }
  for (float value : x) sum += value;
  out[thread_index()] = sum;
}

void divide(const char* kernel_name, void (*kernel)(float*, int), Seconds duration) {
  elastic::Size sizes[2] = {};
  const unsigned blocks = 424 * sm_count();
  const std::span<float> out = device_array(std::size_t{blocks} * kBlockThreads, 1);
  const Workload computing{
      "arithmetic", out, [&](cudaStream_t stream) { SizedLaunch{&sizes[0]}(kernel, blocks, stream, out.data(), 512); }};
  const Workload moving = bandwidth("bandwidth", 1024, SizedLaunch{&sizes[1]});
  elastic::prepare(kernel, {1, kBlockThreads});
  elastic::prepare(add_scaled, {1, kBlockThreads});
  const auto speed_of = [&](const Workload& workload) { return measure_speed(workload, duration / 4, duration); };
  check(cudaDeviceSynchronize());
  const double alone[] = {speed_of(computing), speed_of(moving)};
  const std::uint64_t expected = checksum(computing) ^ checksum(moving);
  const auto together = [&](const std::string& name, elastic::Size first, elastic::Size second) {
    sizes[0] = first;
    sizes[1] = second;
    // At its power limit the GPU would be slower for each division than for the one before.
    std::this_thread::sleep_for(duration);
    auto other = std::async(std::launch::async, speed_of, std::cref(moving));
    const double speeds[] = {speed_of(computing), other.get()};
    std::printf("%s: %.3f STP, from %.0f and %.0f launches/s\n", name.c_str(),
                speeds[0] / alone[0] + speeds[1] / alone[1], speeds[0], speeds[1]);
  };
  std::printf("%s and add_scaled alone: %.0f and %.0f launches/s\n", kernel_name, alone[0], alone[1]);
  together("ordinary launches", {}, {});
  const unsigned sms = sm_count();
  for (const unsigned percent : {100, 90, 80}) {
    const std::string workers = std::to_string(sms * percent / 100) + " workers and ";
    together(workers + "7 eighths", elastic::workers(sms * percent / 100), elastic::share(0.875));
    together(workers + "ordinary", elastic::workers(sms * percent / 100), {});
  }
  together("2 and 6 eighths", elastic::share(0.25), elastic::share(0.75));
  for (const int eighths : {4, 5, 6, 7})
    together("ordinary and " + std::to_string(eighths) + " eighths", {}, elastic::share(eighths / 8.0));
  if ((checksum(computing) ^ checksum(moving)) != expected) throw std::runtime_error("an output is wrong");
}

}  // namespace

int main(int argc, char** argv) try {
  const Seconds duration = parse_duration(argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  time_launches();
  divide("multiply_add", multiply_add, duration);
  divide("iterate_maps", iterate_maps, duration);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return EXIT_FAILURE;
}
