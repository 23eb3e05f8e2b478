#include "predict/roofline.h"

#include <algorithm>
#include <cmath>

#include "predict/sample.h"

namespace elastic::predict {
namespace {

/// Dependent multiply-adds that a core's scalar pipes overlap.
constexpr double kScalarOverlap = 8;
/// A few SMs cannot draw all of the memory's bandwidth: about this part of them can.
constexpr double kShareThatFillsMemory = 0.5;

/// The part of a launch's accesses that the last cache misses.
double misses(const Processor& processor, const Features& features) {
  return features.footprint_bytes <= processor.cache_bytes ? 0 : 1 - processor.cache_bytes / features.footprint_bytes;
}

double memory_seconds(const Processor& processor, const Features& features) {
  const double rate =
      misses(processor, features) == 0 ? processor.cache_bytes_per_second : processor.memory_bytes_per_second;
  const double gathers = misses(processor, features) * (features.scattered_accesses - features.table_accesses);
  return std::max(features.footprint_bytes / rate, gathers / processor.gathers_per_second);
}

double atomic_seconds(const Processor& processor, const Features& features) {
  return (features.atomics - features.atomic_collisions) / processor.atomics_per_second +
         features.atomic_collisions / processor.colliding_atomics_per_second;
}

}  // namespace

std::string_view name_of(Bottleneck bottleneck) {
  constexpr std::array<std::string_view, 3> kNames = {"arithmetic", "memory", "latency"};
  return kNames[static_cast<std::size_t>(bottleneck)];
}

double GpuSeconds::kernel() const { return launch + std::max({arithmetic, shared, cache, memory, atomics, latency}); }

Bottleneck GpuSeconds::bottleneck() const {
  const double in_sm = std::max(arithmetic, shared);
  const double beyond_sm = std::max({cache, memory, atomics});
  if (std::max(latency, launch) > std::max(in_sm, beyond_sm)) return Bottleneck::latency;
  return in_sm >= beyond_sm ? Bottleneck::arithmetic : Bottleneck::memory;
}

GpuSeconds seconds_on(const Gpu& gpu, const Features& features) {
  const Mix& issued = features.issued;
  const double reached = std::min(1.0, features.blocks / gpu.units);
  // An SM issues as many instructions as it can finish multiply-adds.
  const double busiest_pipe =
      std::max({issued.total() / gpu.fp32_per_second, issued[Pipe::fp64] / gpu.fp64_per_second,
                issued[Pipe::integer] / gpu.integer_per_second, issued[Pipe::special] / gpu.special_per_second});
  const double waves = features.warps * kLanes / gpu.threads;
  const double chain = features.operation_depth * gpu.operation_seconds + features.load_depth * gpu.load_seconds;
  GpuSeconds seconds{
      .arithmetic = kLanes * busiest_pipe / reached,
      .shared = kLanes * features.shared_passes / gpu.shared_accesses_per_second / reached,
      .cache = features.sector_bytes / gpu.cache_bytes_per_second,
      .memory = memory_seconds(gpu, features),
      .atomics = atomic_seconds(gpu, features),
      .latency = std::max(1.0, waves) * chain,
      .launch = gpu.launch_seconds,
      .transfers = features.copies / 2 * gpu.transfer_seconds + features.transfer_bytes / gpu.transfer_bytes_per_second,
      .residency = waves * chain};

  // On a part of the SMs, each of these takes as much longer.
  const double on_all_sms = std::max({seconds.arithmetic * reached, seconds.shared * reached, seconds.cache,
                                      seconds.residency, kShareThatFillsMemory * seconds.memory});
  seconds.useful_share = std::clamp(on_all_sms / seconds.kernel(), std::min(reached, 1 / gpu.units), reached);
  return seconds;
}

double roofline_seconds_on_host(const Processor& host, const Features& features) {
  const Mix& executed = features.executed;
  const double cores = std::min(host.units, features.blocks);
  const double vector = executed[Pipe::integer] / host.integer_per_second +
                        (executed[Pipe::fp32] + executed[Pipe::fp16]) / host.fp32_per_second +
                        executed[Pipe::fp64] / host.fp64_per_second +
                        executed[Pipe::special] / host.special_per_second +
                        features.shared_accesses / host.shared_accesses_per_second;
  const double latency = features.threads * features.operation_depth * host.operation_seconds / cores;
  const double scalar = std::max(executed.total() * host.operation_seconds / kScalarOverlap / cores, latency / 2);
  return host.launch_seconds + std::max({std::sqrt(vector * host.units / cores * scalar),
                                         memory_seconds(host, features), atomic_seconds(host, features)});
}

double joint_throughput(const GpuSeconds& first, const GpuSeconds& second) {
  double load = 1;
  for (const double GpuSeconds::*resource : {&GpuSeconds::arithmetic, &GpuSeconds::shared, &GpuSeconds::cache,
                                             &GpuSeconds::memory, &GpuSeconds::atomics, &GpuSeconds::residency}) {
    load = std::max(load, first.*resource / first.kernel() + second.*resource / second.kernel());
  }
  return 2 / load;
}

}  // namespace elastic::predict
