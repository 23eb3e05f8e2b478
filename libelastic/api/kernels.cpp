// Finding, preparing and describing the kernel of a launch.

#include "api/kernels.h"

#include "api/answer.h"
#include "api/unseen.h"
#include "driver/api.h"
#include "launch/mechanisms/loop.h"
#include "measure/occupancy.h"

namespace elastic::api {
namespace {

bool is_known(const registry::Kernel& kernel, const void* symbol) {
  return kernel.module && (!kernel.module->is_adopted || symbol == nullptr || kernel.module->loaded_from == symbol);
}

void describe(const launch::Wanted& wanted, const launch::Conditions& conditions, elastic_kernel_info& info) {
  const registry::Kernel& kernel = wanted.kernel;
  const registry::Forms& forms = *kernel.forms();
  const registry::Shape& shape = wanted.call.shape;
  const registry::Form* slice = forms.find(Mode::slice);
  launch::LoopFit loop{forms.eligibility.against_loop};
  if (forms.find(Mode::loop) != nullptr)
    loop = launch::fit_loop(launch::order_of({}, wanted.call, conditions, wanted.kernel));

  const registry::Form* form = loop.form != nullptr ? loop.form : slice;
  const driver::Footprint& footprint = form != nullptr ? form->footprint : kernel.footprint;
  const std::uint32_t shared_bytes = (loop.form != nullptr ? loop.physical : shape).dynamic_shared_bytes;
  const measure::Occupancy occupancy = measure::occupancy_of(
      kernel.context->gpu, footprint, {shape.threads(), shared_bytes, conditions.carveout_percent});
  const bool slices = form != nullptr && forms.eligibility.allows(Mode::slice);
  const std::string reason = explain(forms);
  info.name = kernel.name().c_str();
  info.modes = (loop.form != nullptr ? ELASTIC_MODE_LOOP : 0) | (slices ? ELASTIC_MODE_SLICE : 0);
  info.reason = lasting(reason.empty() ? message_of(loop.refusal) : reason);
  info.blocks_per_sm = occupancy.blocks_per_sm;
  info.limited_by = lasting(occupancy.limited_by);
  info.registers = footprint.registers;
  info.static_shared_bytes = footprint.static_shared_bytes;
  info.sms = kernel.context->gpu.sms;
}

}  // namespace

elastic_status check(const elastic_size& size, const driver::Gpu& gpu) {
  const auto refuse = [](const auto&... parts) { return fail(ELASTIC_INVALID_ARGUMENT, concat(parts...)); };
  if (!(size.share >= 0 && size.share <= 1)) return refuse("a share must be from 0 to 1, not ", size.share);
  if (size.workers != 0 && (size.share != 0 || size.sms != 0)) return refuse("a size has workers or a share, not both");
  if (size.first_sm != 0 && size.sms == 0) return refuse("a size with first_sm needs sms");
  if (size_of(size).fits(gpu)) return ELASTIC_OK;
  return refuse("the GPU has ", gpu.sms, " SMs, and not ", size.sms, " from number ", size.first_sm);
}

elastic_status find_kernel(runtime::Runtime& runtime, const elastic_launch_config* config,
                           std::shared_ptr<registry::Kernel>& kernel) {
  if (const elastic_status status = check_size(config, "the config"); status != ELASTIC_OK) return status;
  if (config->function == nullptr) return fail(ELASTIC_INVALID_ARGUMENT, "the config has no function");
  if (config->blocks_parameter > launch::kMostOwnLoopParameters)
    return fail(ELASTIC_LIMIT,
                concat("a kernel that takes blocks has at most ", launch::kMostOwnLoopParameters, " parameters"));
  registry::Registry& registry = runtime.registry();
  // A function of another context would be taken for this one's, with that one's variables.
  CUcontext current = nullptr;
  if (driver::api().cuCtxGetCurrent(&current) != CUDA_SUCCESS || current == nullptr)
    return fail_for_stream(named(config->stream));
  if (const registry::Stream* stream = registry.look_up(named(config->stream), nullptr).stream;
      stream != nullptr && !stream->is_green && stream->context->handle != current) {
    return fail(ELASTIC_INVALID_ARGUMENT, "the stream is not of this thread's current device or context");
  }
  const auto look_up = [&] { return registry.look_up(named(config->stream), config->function); };
  registry::Parties parties = look_up();
  if (parties.kernel != nullptr && !is_known(*parties.kernel, config->symbol)) {
    const elastic_status status = adopt(registry, *config, parties.kernel->context->gpu.architecture);
    if (status != ELASTIC_OK) return status;
    parties = look_up();
  }
  if (parties.stream == nullptr && parties.kernel == nullptr) return fail_for_stream(named(config->stream));
  if (parties.kernel == nullptr || !parties.kernel->module)
    return fail(ELASTIC_INVALID_ARGUMENT, "the function is none of the stream's context");
  const std::uint32_t parameters = config->blocks_parameter;
  kernel = (parameters == 0 ? *parties.kernel : parties.kernel->as_own_loop(parameters)).shared_from_this();
  if (kernel->own_loops_parameters != parameters)
    return fail(ELASTIC_INVALID_ARGUMENT, "blocks_parameter is not what it was for this function");
  return check(config->size, kernel->context->gpu);
}

launch::Wanted wanted_by(const elastic_launch_config& config, registry::Kernel& kernel, void** arguments) {
  const auto extent = [](elastic_dim3 sides) { return device::Extent{sides.x, sides.y, sides.z}; };
  const registry::Shape shape{extent(config.grid), extent(config.block), config.shared_bytes};
  return {{config.function, shape, named(config.stream), arguments}, kernel, size_of(config.size)};
}

}  // namespace elastic::api

using namespace elastic;

elastic_status elastic_prepare(const elastic_launch_config* config) {
  return api::serve([&](runtime::Runtime& runtime) {
    std::shared_ptr<registry::Kernel> kernel;
    if (const elastic_status status = api::find_kernel(runtime, config, kernel); status != ELASTIC_OK) return status;
    return api::answer(launch::Outcome::declined(runtime.requests().prepare(api::wanted_by(*config, *kernel))),
                       *kernel);
  });
}

elastic_status elastic_describe(const elastic_launch_config* config, elastic_kernel_info* info) {
  return api::serve([&](runtime::Runtime& runtime) {
    std::shared_ptr<registry::Kernel> kernel;
    if (const elastic_status status = api::check_size(info, "the info"); status != ELASTIC_OK) return status;
    if (const elastic_status status = api::find_kernel(runtime, config, kernel); status != ELASTIC_OK) return status;
    const launch::Wanted wanted = api::wanted_by(*config, *kernel);
    const launch::Conditions conditions = launch::conditions_of(wanted.call, *kernel);
    const Reason refusal = conditions.refusal != Reason::none ? conditions.refusal : runtime.requests().prepare(wanted);
    if (conditions.refusal != Reason::none || kernel->forms() == nullptr)
      return api::answer(launch::Outcome::declined(refusal), *kernel);
    api::describe(wanted, conditions, *info);
    return ELASTIC_OK;
  });
}
