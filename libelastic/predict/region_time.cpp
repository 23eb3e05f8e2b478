#include "predict/region_time.h"

#include <algorithm>
#include <cmath>

#include "predict/sample.h"

namespace elastic::predict {
namespace {

constexpr double kBlockThreads = 256;
/// Independent operations that stay within one thread.
constexpr double kThreadsOwnParallelism = 4;
/// What a GPU draws while it only copies, as a part of its load.
constexpr double kCopyingWattsPart = 0.42;

}  // namespace

Features launch_for(const RegionFeatures& r, const Gpu& gpu) {
  Features f;
  f.executed[Pipe::integer] = r.integer_operations;
  f.executed[Pipe::fp32] = r.fp32_operations;
  f.executed[Pipe::fp64] = r.fp64_operations;
  f.executed[Pipe::special] = r.special_operations;
  f.executed[Pipe::memory] = (r.loaded_bytes + r.stored_bytes) / sizeof(double);
  f.executed[Pipe::control] = r.branch_part * r.instructions;
  f.issued.add(f.executed, 1.0 / kLanes);

  // A port also makes threads of inner loops, as far as their trips are independent.
  const double width = f.executed.total() / (kThreadsOwnParallelism * (r.operation_depth + r.phases));
  f.threads = f.working_threads = std::clamp(std::max(width, r.parallel_iterations), 1.0, gpu.threads);
  f.warps = f.threads / kLanes;
  f.blocks = std::ceil(f.threads / kBlockThreads);
  f.operation_depth = r.operation_depth;
  f.load_depth = r.load_depth;

  f.loaded_bytes = r.loaded_bytes;
  f.stored_bytes = r.stored_bytes;
  f.scattered_accesses = r.scattered_loads + r.scattered_stores;
  f.table_accesses = std::exp2(r.span_bits) <= gpu.cache_bytes / 2 ? f.scattered_accesses : 0;
  f.sector_bytes = std::max(r.footprint_bytes, kSectorBytes * f.scattered_accesses);
  f.footprint_bytes = r.footprint_bytes;
  f.transfer_bytes = r.transfer_bytes;
  f.copies = r.copies;
  f.atomics = r.atomics;
  f.atomic_collisions = r.atomics * r.colliding_part;
  return f;
}

GpuSeconds seconds_on(const Gpu& gpu, const RegionFeatures& region) {
  GpuSeconds seconds = seconds_on(gpu, launch_for(region, gpu));
  seconds.launch *= region.phases;
  // Phases are mostly a solver's sweeps, each over all its data.
  seconds.memory = std::max(
      seconds.memory,
      std::min(region.phases * seconds.memory, kLineBytes * region.sequential_misses / gpu.cache_bytes_per_second));
  return seconds;
}

std::optional<double> watts_of(const Gpu& gpu, const GpuSeconds& seconds) {
  if (!gpu.watts) return std::nullopt;
  const double busy = (seconds.kernel() - seconds.launch) / seconds.with_transfers();
  return *gpu.watts * (kCopyingWattsPart + (1 - kCopyingWattsPart) * busy);
}

}  // namespace elastic::predict
