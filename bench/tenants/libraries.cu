// Steps made of CUB's and Thrust's kernels, some of which wait for other blocks.

#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "tenant.cuh"

namespace {

// `call` takes CUB's scratch space, its size and a stream.
template <class Call>
std::function<void(cudaStream_t)> with_scratch(Call call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes, nullptr));
  void* scratch = random_array<char>(bytes);
  return [=](cudaStream_t stream) mutable { check(call(scratch, bytes, stream)); };
}

// Black and Scholes's price of a call option.
struct CallPrice {
  __device__ float operator()(float spot, float years) const {
    constexpr float kRate = 0.02f;
    constexpr float kVolatility = 0.3f;
    const float spread = kVolatility * sqrtf(years + 0.1f);
    const float upper = (logf(spot + 0.5f) + kRate * years) / spread + spread / 2;
    return (spot + 0.5f) * normcdff(upper) - expf(-kRate * years) * normcdff(upper - spread);
  }
};

}  // namespace

TENANT(synthetic, sort) {
  constexpr int kKeys = 1 << 26;
  unsigned* out = random_array<unsigned>(kKeys);
  const unsigned* in = random_array<unsigned>(kKeys, 1);
  return {out, kKeys, with_scratch([=](void* scratch, std::size_t& bytes, cudaStream_t stream) {
            return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, kKeys, 0, 32, stream);
          })};
}

TENANT(applications, histogram) {
  constexpr int kSamples = 1 << 28;
  constexpr int kBins = 256;
  unsigned* counts = random_array<unsigned>(kBins);
  const float* samples = random_array<float>(kSamples);
  return {counts, kBins, with_scratch([=](void* scratch, std::size_t& bytes, cudaStream_t stream) {
            return cub::DeviceHistogram::HistogramEven(scratch, bytes, samples, counts, kBins + 1, 0.0f, 1.0f, kSamples,
                                                       stream);
          })};
}

TENANT(applications, options) {
  constexpr int kOptions = 1 << 27;
  float* prices = random_array<float>(kOptions);
  const float* spots = random_array<float>(kOptions, 1);
  const float* years = random_array<float>(kOptions, 2);
  return {prices, kOptions, [=](cudaStream_t stream) {
            thrust::transform(thrust::cuda::par_nosync.on(stream), spots, spots + kOptions, years, prices, CallPrice());
          }};
}
