#include "predict/host_time.h"

#include <algorithm>
#include <cmath>

#include "predict/sample.h"
#include "predict/serial_cost.h"

namespace elastic::predict {
namespace {

// A current server core, with both of its hardware threads busy. These are fitted to measurements.
constexpr double kOperationsPerCycle = 2.5;
constexpr double kGainWithoutSibling = 1.5;
constexpr double kVectorGain = 5;
constexpr double kLoopOperations = 1;
/// A barrier ends one loop over a warp's threads and begins another, and their variables go through memory.
constexpr double kPhasesPerBarrier = 2 * kLanes;
constexpr double kWindowOperations = 200;
constexpr double kMispredictionCycles = 26;
/// A predictor learns this many outcomes by heart when a launch repeats.
constexpr double kRememberedBranches = 2048;
constexpr double kPrivateCacheBytes = 3 << 20;
/// The time of the shared cache, as a part of the memory's.
constexpr double kSharedCachePart = 0.4;

// The parts of their calibrated times that these add to other work.
constexpr double kCachedStreamPart = 0.4;
constexpr double kGatherPart = 2.0 / 3;
constexpr double kLaunchPart = 0.5;
constexpr double kStridedPart = 0.5;
/// A division or root keeps its pipe for as long as so many other instructions take.
constexpr double kSlotsOfSpecial = 10;

/// The part of the accesses to so many bytes that a cache misses.
double miss_part(double bytes, double cache_bytes) { return 1 / (1 + std::pow(cache_bytes / (bytes + 1), 2)); }

/// A virtual machine reports the whole shared cache, but can count only on its cores' part.
double usable_cache_bytes(const Processor& host) { return std::min(host.cache_bytes, host.units * kPrivateCacheBytes); }

/// The time of a random access to so many bytes, as a part of one that goes to memory.
double remoteness(const Processor& host, double bytes) {
  return kSharedCachePart * miss_part(bytes, kPrivateCacheBytes) +
         (1 - kSharedCachePart) * miss_part(bytes, usable_cache_bytes(host));
}

/// A stream stays in the private caches as well as in the shared one.
double byte_seconds(const Processor& host, double footprint_bytes) {
  const double uncached = miss_part(footprint_bytes, host.units * kPrivateCacheBytes + usable_cache_bytes(host) / 2);
  return uncached / host.memory_bytes_per_second + kCachedStreamPart * (1 - uncached) / host.cache_bytes_per_second;
}

double misprediction_seconds(double mispredictions_of_core, double cycle) {
  return mispredictions_of_core * kMispredictionCycles * cycle *
         miss_part(mispredictions_of_core, kRememberedBranches / 2);
}

/// A smooth maximum: work that could overlap does so only in part.
double overlapped(double a, double b) {
  constexpr double kSharpness = 1.5;
  return std::pow(std::pow(a, kSharpness) + std::pow(b, kSharpness), 1 / kSharpness);
}

}  // namespace

bool is_vectorised(const Features& f) {
  return f.branches <= f.warps &&
         f.strided_accesses + f.scattered_accesses + f.atomics + f.barriers + f.executed[Pipe::special] == 0;
}

double scattered_span_bytes(const Features& f) {
  const double scattered = f.gathers + f.scatters;
  return std::min({f.transfer_bytes, scattered * kLineBytes, std::exp2(f.span_bits / (scattered + 1))});
}

double HostSeconds::total() const {
  return launch + overlapped(overlapped(issue, chains) + mispredictions, overlapped(streams, misses) + sharing);
}

HostSeconds seconds_on_host(const Processor& host, const Features& f) {
  const double cores = f.blocks / std::ceil(f.blocks / host.units);
  const double cycle = host.operation_seconds / kMultiplyAddCycles;
  const double gather_seconds = kGatherPart * host.units / host.gathers_per_second;
  const double span = scattered_span_bytes(f);

  const double phases = f.working_threads + kPhasesPerBarrier * f.barriers;
  const double operations = (f.serial_operations + kLoopOperations * phases) / (is_vectorised(f) ? kVectorGain : 1);
  const double chain = f.serial_cycles * cycle + f.gather_depth * remoteness(host, span) * host.load_seconds;
  const double threads_in_flight = 1 + kWindowOperations * phases / (operations + 1);

  // The next thread needs the same lines, and finds them nearer the fewer they are.
  constexpr double kManyLeaps = 1024;
  const double leap_part = 0.15 + 0.75 * f.leaps / (f.leaps + kManyLeaps * f.working_threads + 1);
  const double remote = f.gathers * remoteness(host, span) + f.leaps * leap_part * remoteness(host, f.footprint_bytes);

  const double contended =
      std::max(f.atomic_collisions, std::min(f.atomics, f.scatters) / (1 + span / kLineBytes / cores));
  const double per_cycle = kOperationsPerCycle * (2 * cores <= host.units ? kGainWithoutSibling : 1);
  return {.issue = operations / per_cycle * cycle / cores,
          .chains = f.working_threads * chain / threads_in_flight / cores,
          .mispredictions = misprediction_seconds(f.mispredictions / cores, cycle),
          .streams = (f.footprint_bytes + f.lone_loads * kLineBytes) * byte_seconds(host, f.footprint_bytes),
          .misses = remote * gather_seconds / cores,
          .sharing =
              std::max(f.atomics, f.scatters) / host.atomics_per_second + contended / host.colliding_atomics_per_second,
          .launch = kLaunchPart * host.launch_seconds};
}

HostSeconds seconds_on_host(const Processor& host, const RegionFeatures& r) {
  const double cores = r.parallel_iterations / std::ceil(r.parallel_iterations / host.units);
  const double cycle = host.operation_seconds / kMultiplyAddCycles;
  const double span = std::exp2(r.span_bits);
  const double slots = r.instructions * (1 + kSlotsOfSpecial * r.special_part);
  const double remote = (r.scattered_loads + r.scattered_stores) * remoteness(host, span) +
                        kStridedPart * r.strided_misses * remoteness(host, r.footprint_bytes);
  return {
      .issue = slots / kOperationsPerCycle * cycle / cores,
      .chains = (r.dependent_cycles * cycle + r.dependent_misses * remoteness(host, span) * host.load_seconds) / cores,
      .mispredictions =
          misprediction_seconds((1 - r.branch_predictability) * r.branch_part * r.instructions / cores, cycle),
      .streams = r.footprint_bytes * byte_seconds(host, r.footprint_bytes),
      .misses = remote * kGatherPart * host.units / host.gathers_per_second / cores,
      .sharing = std::max(r.atomics, r.scattered_stores) / host.atomics_per_second +
                 r.atomics * r.colliding_part / host.colliding_atomics_per_second,
      .launch = kLaunchPart * host.launch_seconds * r.phases};
}

}  // namespace elastic::predict
