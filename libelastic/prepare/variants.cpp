#include "prepare/variants.h"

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

/// If the loop's registers cost the SM a block or may have run out, it gets a capped twin. Either may be the faster.
Result<> compile_loop(const Options& options, const Candidate& kernel, rewrite::Variant variant,
                      const CompileVariant& compile) {
  const Result<std::uint32_t> registers = compile(variant);
  if (!registers) return registers.error();
  const std::uint32_t resized = options.policy == Policy::fixed ? options.block_threads : rewrite::kResizedThreads;
  variant.register_limit = kernel.register_limit_for(variant.resized_blocks ? resized : threads_of(kernel));
  if (*registers > variant.register_limit || *registers == kMostRegisters) static_cast<void>(compile(variant));
  return {};
}

}  // namespace

bool may_use(const Options& options, const Candidate& kernel, Mode mode) {
  return kernel.eligibility.allows(mode) && mode_asked_for(options, kernel.name).value_or(mode) == mode;
}

Result<> compile_variants(const Options& options, const Candidate& kernel, const CompileVariant& compile) {
  Result<> compiled;
  const bool may_loop = may_use(options, kernel, Mode::loop);
  if (may_loop) {
    const bool resized =
        options.policy == Policy::fixed && options.block_threads != 0 && kernel.eligibility.resizable_blocks;
    // Most kernels have no constants to copy, and then this fails at once.
    static_cast<void>(compile_loop(options, kernel, {.resized_blocks = resized, .copied_constants = true}, compile));
    compiled = compile_loop(options, kernel, {.resized_blocks = resized}, compile);
    if (compiled && options.policy == Policy::automatic && may_gain_by_resizing(kernel)) {
      static_cast<void>(compile_loop(options, kernel, {.resized_blocks = true}, compile));
    }
  }
  const bool loops_this_launch =
      may_loop && compiled && !kernel.in_clusters && kernel.eligibility.loops_with(kernel.block);
  const bool may_need_slices =
      kernel.block_may_change && (kernel.eligibility.assumes_whole_warps || kernel.eligibility.assumes_warps_in_rows);
  if ((loops_this_launch && !may_need_slices) || !may_use(options, kernel, Mode::slice)) return compiled;
  const Result<std::uint32_t> sliced = compile({Mode::slice});
  return sliced ? Result<>() : sliced.error();
}

}  // namespace elastic::prepare
