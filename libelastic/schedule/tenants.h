#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "launch/load/preparer.h"
#include "measure/costs.h"
#include "measure/cupti.h"
#include "measure/probe.h"
#include "measure/sample.h"
#include "plan/plan.h"

// What a stream's costs say about it as a tenant.
namespace elastic::schedule {

/// What the program has said about a stream.
struct Traits {
  double weight = 0;  ///< 0 leaves it to the rules.
  Labels labels;

  bool operator==(const Traits&) const = default;
  bool operator<(const Traits& other) const { return std::tie(weight, labels) < std::tie(other.weight, other.labels); }
};

/// What a cycle of so many of its launches takes alone.
measure::GpuTime round_of(const measure::Costs& costs, std::size_t cycle);

/// The kernels that run long enough, on enough blocks, to be worth rewriting; the longest first.
std::vector<measure::Cost*> long_kernels(measure::Costs& costs);

/// Whether it has a kernel that takes most SMs for long enough to be worth a partition.
bool is_in_the_way(measure::Costs& costs);
/// Once its kernels are vetted.
bool can_be_confined(measure::Costs& costs);

void request_forms(const measure::Cost& cost, launch::Preparer& preparer);
bool is_prepared(const measure::Cost* cost);
bool has_cupti_profile(const measure::Cost* cost);

/// Whether a launch of higher priority would wait noticeably for one of its blocks to end.
bool has_long_blocks(const measure::Cost* cost);

/// What the program and the user's rules grant the stream.
Terms terms_of(measure::Costs& costs, std::uint64_t stream, const Traits& traits, std::span<const Rule> rules);

/// The most of each resource that one of the stream's running and next launches asks for; empty if it has none.
std::optional<plan::Resources> resources_queued(const measure::Probe& probe);

/// Replaces estimates with what CUPTI saw. Without `with_times`, its times only bound those that are known, and
/// only of kernels that no rival launches.
void apply_records(measure::Costs& costs, const std::vector<measure::KernelRecord>& records, bool with_times,
                   std::span<const measure::Costs* const> rivals);

void apply_samples(measure::Costs& costs, const std::vector<measure::KernelRecord>& records,
                   const std::vector<measure::Sample>& samples);

/// Once its long kernels are prepared.
plan::Tenant describe_tenant(measure::Costs& costs);

/// For the report.
void record_stream(measure::Costs& costs, std::uint64_t stream);
void record_share(measure::Costs& costs, const plan::Assignment& assignment);

}  // namespace elastic::schedule
