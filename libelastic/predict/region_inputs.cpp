#include "predict/region_inputs.h"

#include <cmath>

#include "predict/host_time.h"
#include "predict/input_lists.h"
#include "predict/region_time.h"

namespace elastic::predict {
namespace {

template <class Put>
void list_code_inputs(const RegionFeatures& r, const Put& put) {
  for (const RegionFeature& feature : kRegionFeatures) {
    if (feature.growth == Growth::ratio && !feature.name.starts_with("ilp")) put(feature.name, r.*feature.value);
  }
  put("log_ilp_32", std::log1p(r.ilp_32));
  put("log_ilp_256", std::log1p(r.ilp_256));
  put("log_instructions_per_byte", std::log1p(ratio(r.instructions, r.footprint_bytes)));
  put("log_reuse", std::log1p(ratio(r.loaded_bytes + r.stored_bytes, r.footprint_bytes)));
  put("stored_part", ratio(r.stored_bytes, r.loaded_bytes + r.stored_bytes));
  put("strided_miss_part", ratio(r.strided_misses, r.instructions));
  put("scattered_load_part", ratio(r.scattered_loads, r.instructions));
  put("scattered_store_part", ratio(r.scattered_stores, r.instructions));
  put("atomic_part", ratio(r.atomics, r.instructions));
}

template <class Put>
void list_gpu_inputs(const RegionFeatures& r, const Gpu& gpu, const Put& put) {
  const GpuSeconds seconds = seconds_on(gpu, r);
  const double kernel = seconds.kernel();
  put("estimated_gpu_seconds", kernel);
  put("launch_load", seconds.launch / kernel);
  put("arithmetic_load", seconds.arithmetic / kernel);
  put("cache_load", seconds.cache / kernel);
  put("memory_load", seconds.memory / kernel);
  put("atomic_load", seconds.atomics / kernel);
  put("latency_load", seconds.latency / kernel);
  put("occupancy", ratio(launch_for(r, gpu).threads, gpu.threads));
  put("log_footprint_over_gpu_cache", std::log1p(ratio(r.footprint_bytes, gpu.cache_bytes)));
  list_code_inputs(r, put);
}

template <class Put>
void list_host_inputs(const RegionFeatures& r, const Processor& host, const Put& put) {
  const HostSeconds seconds = seconds_on_host(host, r);
  const double total = seconds.total();
  put("estimated_host_seconds", total);
  list_parts(seconds, put);
  put("host_launch_part", seconds.launch / total);
  put("log_footprint", std::log1p(r.footprint_bytes));
  put("log_instructions", std::log1p(r.instructions));
  put("busy_core_part", std::min(1.0, ratio(r.parallel_iterations, host.units)));
  put("host_memory_bytes_per_second", host.memory_bytes_per_second);
  list_code_inputs(r, put);
}

}  // namespace

const std::vector<std::string>& region_gpu_input_names() {
  static const auto kNames = names_from([](const auto& put) { list_gpu_inputs({}, {}, put); });
  return kNames;
}

Inputs region_gpu_inputs(const RegionFeatures& region, const Gpu& gpu) {
  return values_from([&](const auto& put) { list_gpu_inputs(region, gpu, put); });
}

const std::vector<std::string>& region_host_input_names() {
  static const auto kNames = names_from([](const auto& put) { list_host_inputs({}, {}, put); });
  return kNames;
}

Inputs region_host_inputs(const RegionFeatures& region, const Processor& host) {
  return values_from([&](const auto& put) { list_host_inputs(region, host, put); });
}

}  // namespace elastic::predict
