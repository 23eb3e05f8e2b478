#include "launch/load/builder.h"

#include "measure/occupancy.h"
#include "prepare/variants.h"
#include "prepare/vouch.h"
#include "rewrite/families.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using registry::OnOtherGrids;
using rewrite::Confinable;

// A syntax tree is several times the size of its text, so only the latest are kept.
constexpr std::size_t kParsedModules = 4;

void note_eligibility(const registry::Kernel& kernel, const rewrite::Eligibility& eligibility) {
  const std::lock_guard lock(kernel.tally->mutex);
  kernel.tally->missing_modes = rewrite::explain(eligibility);
  kernel.tally->against_loop = eligibility.against_loop;
  kernel.tally->against_rewriting = eligibility.allows(Mode::loop) ? Reason::none : eligibility.against_slice;
  kernel.tally->route = eligibility.route_taken();
  kernel.tally->can_be_confined = eligibility.allows(Mode::partition);
}

predict::Launch launch_of(const registry::Shape& shape) {
  return {{shape.grid.x, shape.grid.y, shape.grid.z}, {shape.block.x, shape.block.y, shape.block.z}};
}

Build own_loop(const Request& request) {
  return {.request = request,
          .eligibility = {.against_slice = Reason::own_loop},
          .forms = {{.parameters = request.kernel->own_loops_parameters - 1}}};
}

}  // namespace

Builder::Builder(const Options& options, int driver_version)
    : options_(options),
      compiler_({.cache_dir = options.cache_dir,
                 .cache_bytes = options.cache_bytes,
                 .driver_version = driver_version,
                 .site_cache_dir = options.site_cache_dir}) {}

rewrite::Eligibility Builder::vet(registry::Kernel& kernel) {
  rewrite::Eligibility eligibility;
  if (!kernel.module) {
    eligibility = rewrite::refuse(Reason::no_ptx);
    eligibility.confinable = Confinable::never;
  } else if (!kernel.module->image) {
    eligibility = rewrite::refuse(Reason::unreadable_ptx, kernel.module->image.error().message);
  } else {
    eligibility = source_of(kernel).analyse(kernel.name());
  }
  const auto vouched = [&](const rewrite::Eligibility& analysed) {
    return prepare::vouched(options_, analysed, kernel.name(), kernel.module ? kernel.module->owner : "");
  };
  eligibility = vouched(eligibility);
  const bool may_wait = eligibility.may_wait_for_others();
  if (may_wait && !kernel.is_vetted())
    log::info("no kernel runs in a partition or regrows for now, because ", kernel.name(),
              " may wait: ", explain(eligibility));
  note_eligibility(kernel, eligibility);
  if (eligibility.assumes_flat_grid) {
    const rewrite::Eligibility unproved =
        vouched({.confinable = Confinable::if_listed, .is_seen_to_wait = true, .route = eligibility.route});
    kernel.on_other_grids = unproved.may_wait_for_others() ? OnOtherGrids::may_wait : OnOtherGrids::vouched;
  }
  kernel.vet(may_wait, eligibility.confinable, mode_asked_for(options_, kernel.name()));
  return eligibility;
}

Build Builder::build(const Request& request, std::size_t first_compiler) {
  const registry::Kernel& kernel = *request.kernel;
  if (kernel.own_loops_parameters != 0) return own_loop(request);
  Build build{request, vet(*request.kernel)};
  const auto register_limit_for = [&](std::uint32_t threads) {
    return measure::register_limit_for(kernel.context->gpu, kernel.footprint,
                                       {threads, request.shape.dynamic_shared_bytes});
  };
  const prepare::Candidate candidate{kernel.name(),
                                     build.eligibility,
                                     request.shape.block,
                                     request.in_clusters,
                                     request.is_answered,
                                     register_limit_for,
                                     kernel.context->pauses != nullptr};
  if (!may_use(options_, candidate, Mode::loop) && !may_use(options_, candidate, Mode::slice)) {
    build.failure = build.eligibility.is_rewritable() ? Reason::rule : build.eligibility.against_slice;
    if (!request.is_answered) warn_of_refusal(kernel, build.eligibility);
    return build;
  }

  prepare::Source& source = source_of(kernel);
  if (options_.policy == Policy::automatic && !request.is_answered)
    build.intensity = source.intensity_of(kernel.name(), launch_of(request.shape));
  if (first_compiler == 0) build.eligibility = settle_route(options_, source, candidate);
  const auto build_variant = [&](const rewrite::Variant& variant) -> prepare::Built {
    if (cancelled_) return prepare::Failure{.message = "the program is ending", .is_cancelled = true};
    return source.build(kernel.name(), variant, compiler_, first_compiler);
  };
  prepare::Forms forms = build_variants(options_, source, candidate, build_variant);
  if (!forms.why_patched.empty()) log::info(kernel.name(), " is patched instead: ", forms.why_patched);
  build.eligibility = std::move(forms.eligibility);
  note_eligibility(kernel, build.eligibility);
  build.forms = std::move(forms.all);
  if (build.forms.empty() && forms.failure) {
    build.failure = forms.failure->reason;
    build.problem = forms.failure->message;
    if (build.failure == Reason::compiler_failed && first_compiler == 0 && !cancelled_ && !request.is_answered)
      log::warn_once("compile", concat(kernel.name(), " runs native: ", build.problem));
  }
  return build;
}

prepare::Source& Builder::source_of(const registry::Kernel& kernel) {
  const std::uint32_t architecture = kernel.context->gpu.architecture;
  for (const Parsed& parsed : parsed_) {
    if (parsed.module == kernel.module && parsed.architecture == architecture) return *parsed.source;
  }
  if (parsed_.size() == kParsedModules) parsed_.pop_front();
  const prepare::Target target{architecture, rewrite::is_listed(kernel.module->owner), options_.route};
  parsed_.push_back({kernel.module, architecture, std::make_unique<prepare::Source>(*kernel.module->image, target)});
  return *parsed_.back().source;
}

void Builder::warn_of_refusal(const registry::Kernel& kernel, const rewrite::Eligibility& eligibility) const {
  const Reason reason = eligibility.against_slice;
  const std::string line = concat(kernel.name(), " runs native: ", rewrite::explain(eligibility));
  const bool is_unread = reason == Reason::no_ptx || reason == Reason::unreadable_code ||
                         (reason == Reason::unknown_instruction && eligibility.route == Route::machine_code);
  if (is_unread && options_.policy != Policy::fixed && eligibility.may_wait_for_others()) {
    const std::uint32_t architecture = kernel.context->gpu.architecture;
    log::warn_once("no PTX", concat(line, ". If it is yours, keep its PTX with nvcc -arch=sm_", architecture,
                                    " or CMAKE_CUDA_ARCHITECTURES=", architecture));
  } else if (!is_unread && (reason == Reason::unreadable_ptx || reason == Reason::unknown_instruction)) {
    log::warn_once("unknown PTX", line);
  } else {
    log::info(line);
  }
}

}  // namespace elastic::launch
