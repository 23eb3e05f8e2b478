#include "schedule/tenants.h"

#include <algorithm>

#include "measure/occupancy.h"

namespace elastic::schedule {
namespace {

using measure::Cost;
using measure::GpuTime;

// Starting and ending a loop launch takes about 2 us.
constexpr GpuTime kShortestLaunch{20};
constexpr GpuTime kBriefLaunch{300};
constexpr double kLeastPartOfStream = 0.02;
constexpr std::size_t kMostKernels = 16;

// A stream that spends less of its time in rewritten kernels cannot be held to a share.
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

/// The profile's blocks per SM, or fewer if the rewritten form is larger.
std::uint32_t occupancy_of(const Cost& cost) {
  const registry::Kernel& kernel = *cost.kernel;
  std::uint32_t blocks = device::kMaxBlocksPerSm;
  if (const std::lock_guard lock(kernel.tally->mutex); kernel.tally->occupancy) {
    const report::Occupancy& profile = *kernel.tally->occupancy;
    if (profile.block_threads == cost.shape.threads()) blocks = profile.blocks_per_sm;
  }
  if (const registry::Form* form = first_form(cost)) {
    const measure::Demand demand{cost.shape.threads(), device::loop_shared_bytes(cost.shape.dynamic_shared_bytes)};
    blocks = std::min(blocks, measure::occupancy_of(kernel.context->gpu, form->footprint, demand).blocks_per_sm);
  }
  return std::max(blocks, 1U);
}

}  // namespace

std::vector<Cost*> long_kernels(measure::Costs& costs) {
  std::vector<Cost*> kernels = costs.ranked();
  const GpuTime total = total_of(kernels);
  std::erase_if(kernels, [total](const Cost* cost) {
    return cost->alone < kShortestLaunch || cost->total() < kLeastPartOfStream * total ||
           cost->shape.grid.size() <= cost->kernel->context->gpu.sms;
  });
  kernels.resize(std::min(kernels.size(), kMostKernels));
  return kernels;
}

void apply_records(measure::Costs& costs, const std::vector<measure::KernelRecord>& records) {
  for (Cost* cost : costs.ranked()) {
    registry::Kernel& kernel = *cost->kernel;
    const std::uint64_t blocks = cost->shape.grid.size();
    const auto record = std::ranges::find_if(records, [&](const measure::KernelRecord& each) {
      return each.demand.threads == cost->shape.threads() && each.name == kernel.name();
    });
    if (record == records.end()) continue;
    measure::record_occupancy(*kernel.tally, report::Source::cupti, kernel.context->gpu, record->footprint,
                              record->demand);
    if (const GpuTime alone = measure::time_alone(records, kernel.name(), blocks); alone > GpuTime(0))
      cost->alone = alone;
  }
}

plan::Tenant describe_tenant(measure::Costs& costs) {
  const std::vector<Cost*> all = costs.ranked();
  std::vector<Cost*> elastic = long_kernels(costs);
  std::erase_if(elastic, [](const Cost* cost) { return first_form(*cost) == nullptr; });
  if (all.empty()) return {};
  if (elastic.empty() || total_of(elastic) < kLeastElasticPart * total_of(all)) return {occupancy_of(*all.front())};
  const registry::Forms& forms = *elastic.front()->kernel->forms();
  return {.occupancy = occupancy_of(*elastic.front()),
          .can_be_elastic = true,
          .has_second_form =
              forms.with_copied_constants() != nullptr || forms.find(Mode::loop, true) != forms.find(Mode::loop),
          .is_brief = elastic.front()->alone < kBriefLaunch};
}

void record_share(measure::Costs& costs, const plan::Allotment& allotment) {
  if (!allotment.elastic) return;
  for (const Cost* cost : long_kernels(costs)) {
    if (first_form(*cost) == nullptr) continue;
    const double of_each = static_cast<double>(allotment.share.of_each) / device::kWholeSm;
    const std::lock_guard lock(cost->kernel->tally->mutex);
    cost->kernel->tally->share = {allotment.share.sms, of_each,
                                  of_each * allotment.share.sms / cost->kernel->context->gpu.sms};
  }
}

}  // namespace elastic::schedule
