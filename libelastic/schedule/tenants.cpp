#include "schedule/tenants.h"

#include <algorithm>
#include <cmath>

#include "measure/occupancy.h"
#include "measure/tenant.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using measure::Cost;
using measure::GpuTime;

// Starting and ending a loop launch takes about 2 us.
constexpr GpuTime kShortestLaunch{20};
constexpr double kLeastPartOfStream = 0.02;
constexpr std::size_t kMostKernels = 16;
constexpr GpuTime kLongBlock{100};
constexpr std::uint32_t kLaunchesAhead = 16;
constexpr std::size_t kMostReportedStreams = 64;

// A stream that spends less of its time in rewritten or confined kernels cannot be held to a share.
constexpr double kLeastElasticPart = 0.3;

GpuTime total_of(const std::vector<Cost*>& costs) {
  GpuTime total{};
  for (const Cost* cost : costs) total += cost->total();
  return total;
}

const registry::Form* first_form(const Cost& cost) {
  const registry::Forms* forms = cost.kernel->forms();
  return forms == nullptr || forms->all.empty() ? nullptr : &forms->all.front();
}

/// Its occupancy is the profile's, or less if the rewritten form is larger.
plan::Tenant tenant_for(const Cost& cost, const registry::Form* form) {
  const registry::Kernel& kernel = *cost.kernel;
  plan::Tenant tenant = measure::tenant_for(kernel, cost.shape, form);
  tenant.launch = cost.alone;
  const std::lock_guard lock(kernel.tally->mutex);
  if (const auto& profile = kernel.tally->occupancy; profile && profile->block_threads == cost.shape.threads()) {
    tenant.occupancy = std::clamp(profile->blocks_per_sm, 1U, tenant.occupancy);
  }
  if (kernel.tally->load) tenant.bottleneck = measure::bottleneck_of(*kernel.tally->load);
  return tenant;
}

}  // namespace

GpuTime round_of(const measure::Costs& costs, std::size_t cycle) {
  return std::max(costs.longest(), costs.mean() * static_cast<double>(cycle));
}

std::vector<Cost*> long_kernels(measure::Costs& costs) {
  std::vector<Cost*> kernels = costs.ranked();
  const GpuTime total = total_of(kernels);
  std::erase_if(kernels, [total](const Cost* cost) {
    return cost->has_own_size || cost->alone < kShortestLaunch || cost->total() < kLeastPartOfStream * total ||
           cost->shape.grid.size() <= cost->kernel->context->gpu.sms;
  });
  kernels.resize(std::min(kernels.size(), kMostKernels));
  return kernels;
}

bool is_in_the_way(measure::Costs& costs) {
  return std::ranges::any_of(costs.ranked(), [](const Cost* cost) {
    return !cost->has_own_size && cost->alone >= kShortestLaunch && cost->shape.is_wide_for(cost->kernel->context->gpu);
  });
}

bool can_be_confined(measure::Costs& costs) {
  const std::vector<Cost*> all = costs.ranked();
  std::vector<Cost*> confinable = all;
  std::erase_if(confinable, [](const Cost* cost) {
    return cost->has_own_size || !measure::can_be_confined(*cost->kernel, cost->shape);
  });
  return !confinable.empty() && total_of(confinable) >= kLeastElasticPart * total_of(all);
}

void request_forms(const Cost& cost, launch::Preparer& preparer) {
  log::debug(cost.kernel->name(), " competes, at ", std::lround(cost.alone.count()), " us a launch");
  cost.kernel->nanoseconds_per_block =
      static_cast<float>(1e3 * cost.alone.count() / static_cast<double>(cost.shape.grid.size()));
  preparer.request({cost.kernel, cost.shape});
}

bool is_prepared(const Cost* cost) { return cost->kernel->forms() != nullptr || !cost->kernel->is_loaded(); }

bool has_cupti_profile(const Cost* cost) {
  registry::Tally& tally = *cost->kernel->tally;
  const std::lock_guard lock(tally.mutex);
  return tally.occupancy && tally.occupancy->source == report::Source::cupti;
}

bool has_long_blocks(const Cost* cost) {
  const std::uint64_t wave = std::uint64_t{tenant_for(*cost, nullptr).occupancy} * cost->kernel->context->gpu.sms;
  const std::uint64_t waves = (cost->shape.grid.size() + wave - 1) / wave;
  return cost->alone / static_cast<double>(waves) >= kLongBlock;
}

Terms terms_of(measure::Costs& costs, std::uint64_t stream, const Traits& traits, std::span<const Rule> rules) {
  std::vector<std::string> names;
  for (const Cost* cost : rules.empty() ? std::vector<Cost*>() : costs.ranked()) names.push_back(cost->kernel->name());
  Terms terms = terms_for(rules, stream, names, traits.labels);
  if (traits.weight != 0) terms.weight = traits.weight;
  return terms;
}

std::optional<plan::Resources> resources_queued(const measure::Probe& probe) {
  if (probe.queued(0) == nullptr) return std::nullopt;
  plan::Resources most{};
  for (std::uint32_t place = 0; place < kLaunchesAhead; ++place) {
    const measure::Note* note = probe.queued(place);
    if (note == nullptr || note->kernel == nullptr) continue;
    std::ranges::transform(measure::resources_asked(*note->kernel, note->shape), most, most.begin(), std::ranges::max);
  }
  return most;
}

void apply_records(measure::Costs& costs, const std::vector<measure::KernelRecord>& records, bool with_times,
                   std::span<const measure::Costs* const> rivals) {
  constexpr double kMostVariation = 1.1;
  constexpr GpuTime kLongestGap{20};
  for (Cost* cost : costs.ranked()) {
    registry::Kernel& kernel = *cost->kernel;
    const std::uint64_t blocks = cost->shape.grid.size();
    const auto record = std::ranges::find_if(records, [&](const measure::KernelRecord& each) {
      return each.demand.threads == cost->shape.threads() && each.name == kernel.name();
    });
    if (record == records.end()) continue;
    measure::record_occupancy(*kernel.tally, report::Source::cupti, kernel.context->gpu, record->footprint,
                              record->demand);
    const GpuTime alone = measure::time_alone(records, kernel.name(), blocks, kernel.context->has_board);
    if (alone <= GpuTime(0)) continue;
    // Records name no stream, and a rival may give the kernel other work on the same grid. Costs blur grids.
    const bool is_shared = std::ranges::any_of(rivals, [&](const measure::Costs* rival) {
      return rival->of({cost->kernel, cost->shape}).has_value();
    });
    // Attaching CUPTI holds the host up, which can spoil every turn of a timing. A sound one adds only a gap.
    if (!is_shared) cost->ceiling = std::min(cost->ceiling, kMostVariation * alone + kLongestGap);
    cost->alone = with_times ? alone : std::min(cost->alone, cost->ceiling);
  }
}

void apply_samples(measure::Costs& costs, const std::vector<measure::KernelRecord>& records,
                   const std::vector<measure::Sample>& samples) {
  for (const Cost* cost : long_kernels(costs)) {
    const std::optional<report::Load> load = measure::load_of(cost->kernel->name(), records, samples);
    const std::lock_guard lock(cost->kernel->tally->mutex);
    if (load) cost->kernel->tally->load = load;
  }
}

plan::Tenant describe_tenant(measure::Costs& costs) {
  const std::vector<Cost*> all = costs.ranked();
  std::vector<Cost*> elastic = long_kernels(costs);
  std::erase_if(elastic, [](const Cost* cost) { return first_form(*cost) == nullptr; });
  if (all.empty()) return {};
  if (elastic.empty() || total_of(elastic) < kLeastElasticPart * total_of(all))
    return tenant_for(*all.front(), nullptr);
  const Cost& longest = *elastic.front();
  plan::Tenant tenant = tenant_for(longest, first_form(longest));
  tenant.is_long = longest.alone >= registry::kLongLaunch;
  tenant.is_sliced = longest.kernel->forms()->find(Mode::slice) != nullptr;
  return tenant;
}

void record_stream(measure::Costs& costs, std::uint64_t stream) {
  for (const Cost* cost : costs.ranked()) {
    const std::lock_guard lock(cost->kernel->tally->mutex);
    std::vector<std::uint64_t>& streams = cost->kernel->tally->streams;
    if (streams.size() < kMostReportedStreams && std::ranges::count(streams, stream) == 0) streams.push_back(stream);
  }
}

void record_share(measure::Costs& costs, const plan::Assignment& assignment) {
  if (assignment.is_native()) return;
  for (const Cost* cost : assignment.confined ? costs.ranked() : long_kernels(costs)) {
    if (assignment.confined ? !measure::can_be_confined(*cost->kernel, cost->shape) : first_form(*cost) == nullptr)
      continue;
    const double of_each = static_cast<double>(assignment.share.of_each) / device::kWholeSm;
    const std::lock_guard lock(cost->kernel->tally->mutex);
    cost->kernel->tally->share = {assignment.share.sms, of_each,
                                  of_each * assignment.share.sms / cost->kernel->context->gpu.sms};
  }
}

}  // namespace elastic::schedule
