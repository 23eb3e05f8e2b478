#include "predict/inputs.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "predict/host_time.h"
#include "predict/input_lists.h"
#include "predict/roofline.h"
#include "predict/sample.h"

namespace elastic::predict {
namespace {

template <class Put>
void list_gpu_inputs(const Features& f, const Gpu& gpu, const GpuSeconds& seconds, const Put& put) {
  const double kernel = seconds.kernel();
  const double accesses = f.broadcast_accesses + f.contiguous_accesses + f.strided_accesses + f.scattered_accesses;
  put("gpu_seconds", kernel);
  put("arithmetic_load", seconds.arithmetic / kernel);
  put("shared_memory_load", seconds.shared / kernel);
  put("cache_load", seconds.cache / kernel);
  put("memory_load", seconds.memory / kernel);
  put("atomic_load", seconds.atomics / kernel);
  put("latency_load", seconds.latency / kernel);
  put("useful_share", seconds.useful_share);
  put("waves", f.warps * kLanes / gpu.threads);
  put("footprint_over_gpu_cache", f.footprint_bytes / gpu.cache_bytes);
  put("instructions_per_thread", ratio(f.executed.total(), f.threads));
  put("instructions_per_byte", ratio(f.executed.total(), f.footprint_bytes));
  put("fp32_part", ratio(f.executed[Pipe::fp32], f.executed.total()));
  put("fp64_part", ratio(f.executed[Pipe::fp64], f.executed.total()));
  put("special_part", ratio(f.executed[Pipe::special], f.executed.total()));
  put("strided_part", ratio(f.strided_accesses, accesses));
  put("scattered_part", ratio(f.scattered_accesses, accesses));
  put("busy_lanes", ratio(f.executed.total(), kLanes * f.issued.total()));
  put("divergent_branch_part", ratio(f.divergent_branches, f.branches));
  put("barrier_part", ratio(f.barriers, f.issued.total()));
  put("dependent_part", ratio(f.operation_depth * f.warps, f.issued.total()));
}

/// What the host's time is most often wrong about. A forest's thresholds are drawn evenly, hence the logarithms.
template <class Put>
void list_host_inputs(const Features& f, const Processor& host, const Put& put) {
  const double accessed = f.loaded_bytes + f.stored_bytes;
  put("log_mispredictions_per_core", std::log1p(ratio(f.mispredictions, std::min(host.units, f.blocks))));
  put("log_scattered_span", std::log1p(scattered_span_bytes(f)));
  put("vectorised", is_vectorised(f) ? 1 : 0);
  put("assumed_loops", f.assumed_loops);
  put("log_host_operations_per_thread", std::log1p(ratio(f.serial_operations, f.threads)));
  put("chain_cycles_per_operation", ratio(f.serial_cycles * f.working_threads, f.serial_operations));
  put("stored_part", ratio(f.stored_bytes, accessed));
  put("log_reuse", std::log1p(ratio(accessed, f.footprint_bytes)));
  put("integer_part", ratio(f.executed[Pipe::integer], f.executed.total()));
  put("memory_part", ratio(f.executed[Pipe::memory], f.executed.total()));
  put("shared_memory_part", ratio(f.shared_accesses, f.executed.total()));
  put("host_memory_bytes_per_second", host.memory_bytes_per_second);
}

template <class Put>
void list_kernel_inputs(const Features& f, const Gpu& gpu, const Processor& host, Data data, const Put& put) {
  GpuSeconds on_gpu = seconds_on(gpu, f);
  if (data == Data::resident) on_gpu.transfers = 0;
  list_gpu_inputs(f, gpu, on_gpu, put);
  const HostSeconds on_host = seconds_on_host(host, f);
  const double offloaded = on_gpu.with_transfers();
  const double power_ratio = host.watts && gpu.watts ? *host.watts / *gpu.watts : 1;
  const double by_roofline = roofline_seconds_on_host(host, f) / offloaded;
  const double total = on_host.total();
  const double speedup = total / offloaded;
  put("roofline_speedup", by_roofline);
  put("roofline_energy_delay_gain", by_roofline * by_roofline * power_ratio);
  put("estimated_speedup", speedup);
  put("estimated_energy_delay_gain", speedup * speedup * power_ratio);
  put("roofline_over_estimate", by_roofline / speedup);
  put("transfer_part", on_gpu.transfers / offloaded);
  put("copies", f.copies);
  put("offloaded_seconds", offloaded);
  put("host_seconds", total);
  list_parts(on_host, put);
  put("blocks_per_core", f.blocks / host.units);
  put("footprint_over_host_cache", f.footprint_bytes / host.cache_bytes);
  list_host_inputs(f, host, put);
}

template <class Put>
void list_joint_inputs(const GpuSeconds& a, const GpuSeconds& b, const Put& put) {
  put("joint_arithmetic_load", a.arithmetic / a.kernel() + b.arithmetic / b.kernel());
  put("joint_cache_load", a.cache / a.kernel() + b.cache / b.kernel());
  put("joint_memory_load", a.memory / a.kernel() + b.memory / b.kernel());
  put("joint_useful_share", a.useful_share + b.useful_share);
  put("arithmetic_load_difference", a.arithmetic / a.kernel() - b.arithmetic / b.kernel());
  put("memory_load_difference", a.memory / a.kernel() - b.memory / b.kernel());
  put("useful_share_difference", a.useful_share - b.useful_share);
  put("gpu_seconds_ratio", a.kernel() / b.kernel());
}

template <class Put>
void list_pair_inputs(const Features& first, const Features& second, const Gpu& gpu, const Put& put) {
  const GpuSeconds a = seconds_on(gpu, first);
  const GpuSeconds b = seconds_on(gpu, second);
  list_gpu_inputs(first, gpu, a, [&](std::string_view name, double value) { put(name, value, "first_"); });
  list_gpu_inputs(second, gpu, b, [&](std::string_view name, double value) { put(name, value, "second_"); });
  list_joint_inputs(a, b, put);
}

}  // namespace

const std::vector<std::string>& kernel_input_names() {
  static const auto kNames = names_from([](const auto& put) { list_kernel_inputs({}, {}, {}, Data::copied, put); });
  return kNames;
}

Inputs kernel_inputs(const Features& features, const Gpu& gpu, const Processor& host, Data data) {
  return values_from([&](const auto& put) { list_kernel_inputs(features, gpu, host, data, put); });
}

const std::vector<std::string>& pair_input_names() {
  static const auto kNames = names_from([](const auto& put) { list_pair_inputs({}, {}, {}, put); });
  return kNames;
}

Inputs pair_inputs(const Features& first, const Features& second, const Gpu& gpu) {
  return values_from([&](const auto& put) { list_pair_inputs(first, second, gpu, put); });
}

}  // namespace elastic::predict
