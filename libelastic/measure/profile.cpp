#include "measure/profile.h"

#include <algorithm>

#include "measure/occupancy.h"
#include "measure/sample.h"

namespace elastic::measure {
namespace {

// Starting and ending a loop launch takes about 2 us.
constexpr GpuTime kShortestLaunch{20};
constexpr double kLeastPartOfStream = 0.02;
constexpr std::size_t kMostKernels = 16;
constexpr double kLeastHeldPart = 0.3;
// Models have 0.4 and 0.6 of their time in rewritten kernels, and lose by sharing SMs. Programs that gain have 0.99.
constexpr double kMostOfStream = 0.75;
constexpr GpuTime kLongBlock{100};

GpuTime total_of(const std::vector<Cost*>& costs) {
  GpuTime total{};
  for (const Cost* cost : costs) total += cost->total();
  return total;
}

Occupancy occupancy_as(const registry::Form& form, const registry::Kernel& kernel, const registry::Shape& shape) {
  const std::uint32_t threads = form.variant.resized_blocks ? rewrite::kResizedThreads : shape.threads();
  return occupancy_of(kernel.context->gpu, form.footprint, {threads, kernel.loop_shared_bytes(shape)});
}

Occupancy native_occupancy(const registry::Kernel& kernel, const registry::Shape& shape) {
  return occupancy_of(kernel.context->gpu, kernel.footprint, {shape.threads(), shape.dynamic_shared_bytes});
}

/// Its occupancy is CUPTI's, or less if the rewritten form is larger.
void describe_cost(plan::Profile& profile, const Cost& cost, bool is_rewritten) {
  const registry::Kernel& kernel = *cost.kernel;
  describe_launch(profile, kernel, cost.shape, is_rewritten ? &kernel.forms()->all.front() : nullptr);
  profile.launch = cost.alone;
  const std::lock_guard lock(kernel.tally->mutex);
  if (const auto& seen = kernel.tally->occupancy; seen && seen->block_threads == cost.shape.threads())
    profile.occupancy = std::clamp(seen->blocks_per_sm, 1U, profile.occupancy);
  if (kernel.tally->load) profile.bottleneck = bottleneck_of(*kernel.tally->load);
}

bool has_long_blocks(const Cost* cost) {
  plan::Profile profile;
  describe_cost(profile, *cost, false);
  const std::uint64_t wave = std::uint64_t{profile.occupancy} * cost->kernel->context->gpu.sms;
  const std::uint64_t waves = (cost->shape.grid.size() + wave - 1) / wave;
  return cost->alone / static_cast<double>(waves) >= kLongBlock;
}

std::vector<Cost*> rewritten_kernels(Costs& costs) {
  std::vector<Cost*> rewritten = long_kernels(costs);
  std::erase_if(rewritten, [](const Cost* cost) { return !cost->kernel->has_forms(); });
  return rewritten;
}

}  // namespace

std::vector<Cost*> long_kernels(Costs& costs) {
  std::vector<Cost*> kernels = costs.ranked();
  const GpuTime total = total_of(kernels);
  std::erase_if(kernels, [total](const Cost* cost) {
    return cost->has_own_size || cost->alone < kShortestLaunch || cost->total() < kLeastPartOfStream * total ||
           cost->shape.grid.size() <= cost->kernel->context->gpu.sms;
  });
  kernels.resize(std::min(kernels.size(), kMostKernels));
  return kernels;
}

bool are_enough(const std::vector<Cost*>& some, Costs& costs) {
  return !some.empty() && total_of(some) >= kLeastHeldPart * total_of(costs.ranked());
}

const Cost* longest_rewritten(Costs& costs) {
  const std::vector<Cost*> rewritten = rewritten_kernels(costs);
  return are_enough(rewritten, costs) ? rewritten.front() : nullptr;
}

bool is_in_the_way(Costs& costs) {
  return std::ranges::any_of(costs.ranked(), [](const Cost* cost) {
    return !cost->has_own_size && cost->alone >= kShortestLaunch && cost->shape.is_wide_for(cost->kernel->context->gpu);
  });
}

void describe_launch(plan::Profile& profile, const registry::Kernel& kernel, const registry::Shape& shape,
                     const registry::Form* form) {
  const Occupancy occupancy = form == nullptr ? native_occupancy(kernel, shape) : occupancy_as(*form, kernel, shape);
  profile.occupancy = std::max(1U, occupancy.blocks_per_sm);
  profile.block = occupancy.block;
  profile.queued = resources_asked(kernel, shape);
  profile.blocks = shape.grid.size();
  profile.intensity = form == nullptr ? 0 : kernel.forms()->intensity;
}

void describe_stream(plan::Profile& profile, Costs& costs) {
  const std::vector<Cost*> all = costs.ranked();
  profile.launches_per_step = costs.launches_per_step;
  profile.mean_launch = costs.mean();
  profile.step = std::max(costs.longest(), profile.mean_launch * profile.launches_per_step);
  if (all.empty()) return;
  profile.has_graphs = std::ranges::any_of(all, &Cost::in_graph);
  profile.has_large_clusters = all.front()->kernel->context->has_large_clusters;
  const Cost* rewritten = longest_rewritten(costs);
  describe_cost(profile, rewritten != nullptr ? *rewritten : *all.front(), rewritten != nullptr);
  profile.is_long = rewritten != nullptr && rewritten->alone >= registry::kLongLaunch;
  profile.is_partly_elastic =
      rewritten != nullptr && total_of(rewritten_kernels(costs)) < kMostOfStream * total_of(all);
  const std::vector<Cost*> kernels = long_kernels(costs);
  profile.has_long_kernels = !kernels.empty();
  profile.has_long_blocks = std::ranges::any_of(kernels, has_long_blocks);
  profile.is_in_the_way = is_in_the_way(costs);
}

plan::Offer offer_of_forms(Mode mechanism, const registry::Kernel& kernel, const registry::Shape& shape) {
  const registry::Forms& forms = *kernel.forms();
  const registry::Form* resized = forms.resized();
  const bool copies_by_choice = forms.with_copied_constants() != nullptr && !forms.eligibility.needs_copied_constants;
  return {mechanism, copies_by_choice || forms.find(Mode::loop, true) != forms.find(Mode::loop),
          resized == nullptr ? 0 : occupancy_as(*resized, kernel, shape).blocks_per_sm};
}

bool ends_on_few_sms(const registry::Kernel& kernel, const registry::Shape& shape) {
  const rewrite::Confinable confinable = kernel.confinable();
  if (confinable != rewrite::Confinable::large_grids) return confinable == rewrite::Confinable::always;
  // It is 0 on a GPU that is newer than the occupancy calculator.
  const std::uint64_t blocks_per_sm = native_occupancy(kernel, shape).blocks_per_sm;
  return blocks_per_sm != 0 && shape.grid.size() > blocks_per_sm * kernel.context->gpu.sms;
}

plan::Resources resources_asked(const registry::Kernel& kernel, const registry::Shape& shape) {
  const Occupancy occupancy = native_occupancy(kernel, shape);
  const std::uint32_t sms = kernel.context->gpu.sms;
  const std::uint64_t blocks = std::min<std::uint64_t>(occupancy.blocks_per_sm, (shape.grid.size() + sms - 1) / sms);
  plan::Resources asked = occupancy.block;
  for (std::uint32_t& amount : asked) amount *= static_cast<std::uint32_t>(blocks);
  return asked;
}

}  // namespace elastic::measure
