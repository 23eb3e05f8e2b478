// Three stages and a reduction in one pass over memory: on the CPU, and then on half of the GPU.
#include <elastic/fuse.hpp>

#include <cmath>
#include <cstdio>

template <class T>
T* managed_array(std::size_t count) {
  T* array = nullptr;
  elastic::throw_on_failure(cudaMallocManaged(&array, count * sizeof(T)));
  return array;
}

int main() try {
  constexpr std::size_t kCount = 1 << 22;
  float* predicted = managed_array<float>(kCount);
  float* observed = managed_array<float>(kCount);
  float* errors = managed_array<float>(kCount);
  double* loss = managed_array<double>(1);
  for (std::size_t i = 0; i < kCount; ++i) {
    predicted[i] = static_cast<float>(i % 7);
    observed[i] = static_cast<float>(i % 5);
  }

  const float limit = 3;
  const auto subtract = [] __host__ __device__(float a, float b) { return a - b; };
  const auto clip = [limit] __host__ __device__(float error) { return fminf(fmaxf(error, -limit), limit); };
  // The first value goes to the output, and the second into the sum.
  const auto with_square = [] __host__ __device__(float error) { return elastic::tuple(error, error * error); };
  const auto add = [] __host__ __device__(double a, double b) { return a + b; };
  const auto pipeline = elastic::fuse(subtract, clip, with_square, elastic::reduce(0.0, add));
  const auto inputs = elastic::inputs(predicted, observed);

  double loss_on_cpu = 0;
  pipeline.run(elastic::OnCpu{}, kCount, inputs, elastic::outputs(errors), &loss_on_cpu);

  const elastic::Stream stream;
  pipeline.run(elastic::OnGpu{stream, elastic::share(0.5)}, kCount, inputs, elastic::outputs(errors), loss);
  elastic::throw_on_failure(cudaStreamSynchronize(stream));

  std::printf("sum of squared errors: %.0f on the CPU, %.0f on the GPU\n", loss_on_cpu, *loss);
  return *loss == loss_on_cpu ? 0 : 1;
} catch (const elastic::Failure& failure) {
  std::fprintf(stderr, "fused_stages: %s\n", failure.what());
  return 1;
}
