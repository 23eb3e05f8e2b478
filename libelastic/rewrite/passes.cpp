#include "rewrite/passes.h"

#include <stdexcept>

#include "rewrite/eligibility.h"
#include "support/text.h"

namespace elastic::rewrite {
namespace {

Rewritten run_passes(const ptx::Module& original, const ptx::KernelFacts& facts, const Variant& variant,
                     std::span<const Pin> pins) {
  ptx::Module module = extract(original, facts);
  pin_rounding(module, pins);
  std::vector<std::string> variables = redirect_module_state(module, variant.copied_constants);
  add_launch_record(module, facts);
  replace_ids(module, variant);
  compute_ids(module, variant);
  if (variant.mode == Mode::slice) {
    index_slice(module);
  } else {
    wrap_in_loop(module, facts, variant);
  }
  set_launch_bounds(module, variant);
  return {std::move(module), std::move(variables)};
}

}  // namespace

Result<Rewritten> rewrite(const ptx::Module& module, const ptx::KernelFacts& facts, const Variant& variant,
                          std::span<const Pin> pins) {
  if (std::string refusal = refusal_of(judge(module, facts), variant); !refusal.empty()) return Error{refusal};
  if (variant.copied_constants && !can_copy_constants(facts)) return Error{"it has no constants that can be copied"};
  try {
    return run_passes(module, facts, variant, pins);
  } catch (const std::logic_error& bug) {
    return Error{concat("the rewriter failed: ", bug.what())};
  }
}

}  // namespace elastic::rewrite
