#include "prepare/variants.h"

#include "image/cubin.h"

namespace elastic::prepare {
namespace {

constexpr std::uint32_t kMostRegisters = 255;

std::uint32_t threads_of(const Candidate& kernel) { return static_cast<std::uint32_t>(kernel.block.size()); }

/// Tiny blocks spend their time between blocks, and huge ones allow only coarse shares.
bool may_gain_by_resizing(const Candidate& kernel) {
  const std::uint32_t threads = threads_of(kernel);
  return kernel.eligibility.resizable_blocks && !kernel.in_clusters &&
         (2 * threads < rewrite::kResizedThreads || threads >= 2 * rewrite::kResizedThreads);
}

std::optional<Failure> add(Built built, std::vector<CompiledKernel>& forms) {
  if (const auto* failure = std::get_if<Failure>(&built)) return *failure;
  forms.push_back(std::get<CompiledKernel>(std::move(built)));
  return std::nullopt;
}

bool needs_copies(const std::optional<Failure>& failure) {
  return failure && failure->reason == Reason::needs_copied_constants;
}

std::optional<Failure> add_slice(const BuildVariant& build, std::vector<CompiledKernel>& forms) {
  const std::optional<Failure> failure = add(build({Mode::slice}), forms);
  return needs_copies(failure) ? add(build({.mode = Mode::slice, .copied_constants = true}), forms) : failure;
}

/// If the loop's registers cost the SM a block or may have run out, it gets a capped twin. Either may be the faster.
std::optional<Failure> add_loop(const Options& options, const Candidate& kernel, rewrite::Variant variant,
                                const BuildVariant& build, std::vector<CompiledKernel>& forms) {
  if (auto failure = add(build(variant), forms)) return failure;
  const std::uint32_t registers = image::most_registers_in(forms.back().cubin.bytes);
  const std::uint32_t resized = options.policy == Policy::fixed ? options.block_threads : rewrite::kResizedThreads;
  variant.register_limit = kernel.register_limit_for(variant.resized_blocks ? resized : threads_of(kernel));
  if ((registers > variant.register_limit || registers == kMostRegisters) && !add(build(variant), forms))
    std::iter_swap(forms.end() - 2, forms.end() - 1);
  return std::nullopt;
}

Forms build_by_one_route(const Options& options, const Candidate& kernel, const BuildVariant& build) {
  Forms forms{.eligibility = kernel.eligibility};
  const auto loop = [&](const rewrite::Variant& variant) {
    return add_loop(options, kernel, variant, build, forms.all);
  };
  const bool may_loop = may_use(options, kernel, Mode::loop);
  if (may_loop) {
    const bool resized =
        options.policy == Policy::fixed && options.block_threads != 0 && kernel.eligibility.resizable_blocks;
    // Most kernels have no constants to copy, and then this fails at once.
    const std::optional<Failure> with_copies = loop({.resized_blocks = resized, .copied_constants = true});
    forms.failure = loop({.resized_blocks = resized});
    if (needs_copies(forms.failure)) forms.failure = with_copies;
    if (!forms.failure && options.policy == Policy::automatic && may_gain_by_resizing(kernel))
      loop({.resized_blocks = true});
  }
  const bool loops_this_launch =
      may_loop && !forms.failure && !kernel.in_clusters && kernel.eligibility.loops_with(kernel.block);
  const bool may_need_slices =
      kernel.block_may_change && (kernel.eligibility.assumes_whole_warps || kernel.eligibility.assumes_warps_in_rows);
  if ((!loops_this_launch || may_need_slices) && may_use(options, kernel, Mode::slice))
    forms.failure = add_slice(build, forms.all);
  else if (kernel.may_pause && may_use(options, kernel, Mode::slice))
    add_slice(build, forms.all);
  return forms;
}

}  // namespace

bool may_use(const Options& options, const Candidate& kernel, Mode mode) {
  return kernel.eligibility.allows(mode) && mode_asked_for(options, kernel.name).value_or(mode) == mode;
}

rewrite::Eligibility settle_route(const Options& options, Source& source, const Candidate& kernel) {
  const rewrite::Eligibility& by_ptx = kernel.eligibility;
  const bool may_resize = options.policy == Policy::fixed ? options.block_threads != 0 && by_ptx.resizable_blocks
                                                          : may_gain_by_resizing(kernel);
  const auto loops = [&](const rewrite::Eligibility& each) {
    return each.allows(Mode::loop) && each.loops_with(kernel.block);
  };
  const auto is_as_good = [&](const rewrite::Eligibility& patched) {
    return !patched.needs_copied_constants && (loops(patched) || !loops(by_ptx)) &&
           patched.assumes_flat_grid == by_ptx.assumes_flat_grid;
  };
  if (!by_ptx.is_rewritable() || may_resize || kernel.in_clusters || kernel.block_may_change) return by_ptx;
  return source.change_route(kernel.name, is_as_good).value_or(by_ptx);
}

Forms build_variants(const Options& options, Source& source, const Candidate& kernel, const BuildVariant& build) {
  Forms first = build_by_one_route(options, kernel, build);
  if (!first.all.empty() || !first.failure || first.failure->is_cancelled) return first;
  const std::optional<rewrite::Eligibility> patched = source.change_route(kernel.name);
  if (!patched) return first;
  Forms forms = build_by_one_route(options,
                                   {kernel.name, *patched, kernel.block, kernel.in_clusters, kernel.block_may_change,
                                    kernel.register_limit_for, kernel.may_pause},
                                   build);
  forms.why_patched = first.failure->message;
  return forms;
}

}  // namespace elastic::prepare
