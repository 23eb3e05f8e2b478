// What one stream alone pays. Run it with and without the library: it prints the host's time for a launch through the
// hook and past it, taken in alternating trains, and the time of a long kernel. Given a number, it makes that many tiny
// launches instead.

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "check.cuh"
#include "trains.cuh"

namespace {

using Launcher = decltype(&cuLaunchKernel);

__global__ void do_nothing() {}

__global__ void scale(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 1.0001F; }

void time_the_hook(cudaStream_t stream) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto libc_dlsym = reinterpret_cast<decltype(&dlsym)>(dlsym(dlopen("libc.so.6", RTLD_NOW), "dlsym"));
  const auto hooked = reinterpret_cast<Launcher>(dlsym(driver, "cuLaunchKernel"));
  const auto direct = reinterpret_cast<Launcher>(libc_dlsym(driver, "cuLaunchKernel"));
  cudaKernel_t kernel = nullptr;
  check(cudaGetKernel(&kernel, do_nothing));
  const auto time = [&](Launcher launcher) {
    const auto function = reinterpret_cast<CUfunction>(kernel);
    return run_train(200, [&] { check(launcher(function, 1, 1, 1, 32, 1, 1, 0, stream, nullptr, nullptr)); }).queued_us;
  };
  std::vector<double> past, added;
  for (int train = 0; train < 200; ++train) {
    past.push_back(time(direct));
    added.push_back(time(hooked) - past.back());
  }
  std::printf("launch call %.3f us, hook %+.3f us (%s)\n", median(past), median(added),
              hooked == direct ? "none" : "in place");
}

void time_a_long_kernel(cudaStream_t stream) {
  constexpr unsigned kBlocks = 1U << 18;
  constexpr unsigned kThreads = 256;
  constexpr std::size_t kBytes = sizeof(float) * kBlocks * kThreads;
  float* values = nullptr;
  check(cudaMalloc(&values, kBytes));
  check(cudaMemset(values, 0x3F, kBytes));
  std::vector<double> times;
  for (int train = 0; train < 15; ++train) {
    times.push_back(run_train(40, [&] { scale<<<kBlocks, kThreads, 0, stream>>>(values); }).done_us);
  }
  check(cudaGetLastError());
  std::printf("long kernel %.2f us\n", median(times));
}

}  // namespace

int main(int argc, char** argv) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  if (const int launches = argc > 1 ? std::atoi(argv[1]) : 0; launches > 0) {
    std::printf("each launch %.3f us\n", run_train(launches, [&] { do_nothing<<<1, 32, 0, stream>>>(); }).done_us);
    return 0;
  }
  time_the_hook(stream);
  time_a_long_kernel(stream);
}
