// Links the library, and needs no preload: one kernel on a quarter of the GPU, which grows while it runs.
#include <elastic/elastic.hpp>
#include <thread>

#include "workloads.cuh"

int main() try {
  constexpr int kRounds = 8192;
  const unsigned blocks = 256 * sm_count();
  const Workload result{"result", device_array(std::size_t{blocks} * kBlockThreads, 1), {}};
  const elastic::Stream stream;
  elastic::Config config{blocks, kBlockThreads, 0, stream};

  // This also rewrites the kernel, which its first launch would otherwise wait for.
  const elastic_kernel_info kernel = elastic::describe(iterate_maps, config);
  std::printf("%u blocks fill an SM, limited by %s\n", kernel.blocks_per_sm, kernel.limited_by);

  const auto time = [&](const char* what, const auto& launch) {
    check(cudaMemset(result.output.data(), 0, result.output.size_bytes()));
    check(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    launch();
    check(cudaStreamSynchronize(stream));
    const Seconds taken = std::chrono::steady_clock::now() - start;
    std::printf("%-24s %6.1f ms  checksum %016" PRIx64 "\n", what, 1e3 * taken.count(), checksum(result));
  };

  time("ordinary", [&] { iterate_maps<<<blocks, kBlockThreads, 0, stream>>>(result.output.data(), kRounds); });

  config.size = elastic::sms(0, kernel.sms / 4);
  time("a quarter of the SMs", [&] { elastic::launch(iterate_maps, config, result.output.data(), kRounds); });

  time("the whole after 10 ms", [&] {
    elastic::Job job = elastic::launch_resizable(iterate_maps, config, result.output.data(), kRounds);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    job.resize(elastic::share(1));
  });
} catch (const elastic::Failure& failure) {
  std::fprintf(stderr, "error: %s\n", failure.what());
  return EXIT_FAILURE;
}
