#include "measure/tenant.h"

#include <algorithm>

#include "measure/occupancy.h"

namespace elastic::measure {
namespace {

Occupancy occupancy_as(const registry::Form& form, const registry::Kernel& kernel, const registry::Shape& shape) {
  const std::uint32_t threads = form.variant.resized_blocks ? rewrite::kResizedThreads : shape.threads();
  return occupancy_of(kernel.context->gpu, form.footprint, {threads, kernel.loop_shared_bytes(shape)});
}

Occupancy native_occupancy(const registry::Kernel& kernel, const registry::Shape& shape) {
  return occupancy_of(kernel.context->gpu, kernel.footprint, {shape.threads(), shape.dynamic_shared_bytes});
}

}  // namespace

plan::Contest contest_on(const driver::Gpu& gpu) { return {.sms = gpu.sms, .sm = resources_of_sm(gpu)}; }

plan::Tenant tenant_for(const registry::Kernel& kernel, const registry::Shape& shape, const registry::Form* form) {
  const Occupancy occupancy = form == nullptr ? native_occupancy(kernel, shape) : occupancy_as(*form, kernel, shape);
  plan::Tenant tenant{.occupancy = std::max(1U, occupancy.blocks_per_sm),
                      .can_be_elastic = form != nullptr,
                      .block = occupancy.block,
                      .queued = resources_asked(kernel, shape),
                      .blocks = shape.grid.size()};
  if (form == nullptr) return tenant;
  const registry::Forms& forms = *kernel.forms();
  tenant.intensity = forms.intensity;
  tenant.has_second_form = !form->constants.empty() || forms.find(Mode::loop, true) != forms.find(Mode::loop);
  if (const registry::Form* resized = forms.resized()) {
    tenant.resized_occupancy = occupancy_as(*resized, kernel, shape).blocks_per_sm;
  }
  return tenant;
}

bool can_be_confined(const registry::Kernel& kernel, const registry::Shape& shape) {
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
