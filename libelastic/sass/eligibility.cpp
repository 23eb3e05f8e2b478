#include "sass/eligibility.h"

#include <algorithm>

#include "ptx/instruction_table.h"
#include "sass/lift.h"
#include "sass/module_state.h"
#include "sass/parameters.h"
#include "sass/patch.h"
#include "support/text.h"

namespace elastic::sass {
namespace {

using rewrite::Eligibility;

constexpr std::string_view kAssertion = "__assertfail";

std::vector<std::string_view> externals_of(const Cubin& cubin, const Kernel& kernel) {
  std::vector<std::string_view> names;
  for (const std::uint32_t symbol : words_of(kernel.attributes, Name::externals))
    names.push_back(symbol < cubin.symbols().size() ? cubin.symbols()[symbol].name : "?");
  return names;
}

void forbid_loops(Eligibility& eligibility, Reason reason, std::string detail = {}) {
  if (eligibility.against_loop != Reason::none) return;
  eligibility.against_loop = reason;
  eligibility.detail = std::move(detail);
}

void forbid_patches(Eligibility& eligibility, Reason reason, std::string detail = {}) {
  if (eligibility.against_slice != Reason::none) return;
  eligibility.against_loop = eligibility.against_slice = reason;
  eligibility.detail = std::move(detail);
}

bool has_clusters(const Kernel& kernel) {
  return std::ranges::any_of(kernel.attributes, [](const Attribute& each) {
    return each.name == Name::cluster_size || each.name == Name::explicit_cluster || each.name == Name::largest_cluster;
  });
}

}  // namespace

Eligibility judge(const Decoder& decoder, const Cubin& cubin, const Kernel& kernel, const Survey& survey,
                  bool may_assert) {
  if (!survey.unknown.empty()) return rewrite::refuse(Reason::unknown_instruction, survey.unknown);
  if (const auto odd = std::ranges::find_if_not(kernel.attributes, &Attribute::is_known);
      odd != kernel.attributes.end())
    return rewrite::refuse(Reason::unreadable_code, concat("it has the attribute ", static_cast<int>(odd->name)));
  const std::vector<std::string_view> externals = externals_of(cubin, kernel);
  if (const auto odd = std::ranges::find_if_not(externals, ptx::is_driver_function); odd != externals.end())
    return rewrite::refuse(Reason::unknown_callee, std::string(*odd));
  std::vector<std::uint32_t> declared = words_of(kernel.attributes, Name::system_calls);
  std::ranges::sort(declared);
  if (declared != survey.system_calls || (survey.calls_through_pointer && survey.needs_analysis))
    return rewrite::refuse(Reason::function_pointer);

  const auto returning = std::ranges::find_if(externals, [](std::string_view name) { return name != kAssertion; });
  const Result<Routines> routines =
      survey.needs_analysis ? find_routines(kernel, survey.code, returning != externals.end()) : Routines{};
  if (!routines) return rewrite::refuse(Reason::unreadable_code, routines.error().message);
  const ptx::Module lifted = lift(decoder, survey.code, *routines, cubin.symbols()[kernel.symbol].name);
  ptx::Analysis analysis(lifted, ptx::Reloads::always);
  const ptx::KernelFacts facts = analysis.facts_of(std::get<ptx::Function>(lifted.items.back()));
  Eligibility eligibility = rewrite::judge(lifted, facts);
  eligibility.resizable_blocks = eligibility.slices_clusters = false;

  if (facts.has(ptx::trait::kClusters) || has_clusters(kernel)) forbid_patches(eligibility, Reason::clusters);
  if (survey.calls_through_pointer) forbid_patches(eligibility, Reason::function_pointer);
  if (returning != externals.end()) forbid_patches(eligibility, Reason::calls_driver, std::string(*returning));
  if (!externals.empty() && !may_assert) forbid_patches(eligibility, Reason::asserts);
  if (kernel.has_relocations) forbid_patches(eligibility, Reason::unreachable_state, "a relocation");
  const Result<ModuleState> state = find_module_state(cubin, survey);
  if (!state) forbid_patches(eligibility, Reason::unreachable_state, state.error().message);
  eligibility.needs_copied_constants = state && !state->constants.empty();
  if (!record_offset_of(decoder.architecture(), kernel)) forbid_patches(eligibility, Reason::no_parameter_room);
  if (!has_registers_for(survey, Mode::slice)) forbid_patches(eligibility, Reason::no_registers);

  if (!has_registers_for(survey, Mode::loop)) forbid_loops(eligibility, Reason::no_registers);
  if (survey.moves_convergence) forbid_loops(eligibility, Reason::needs_thread_exit, "saved convergence barriers");
  // The section of its shared memory begins with what the driver reserves. Dynamic shared memory follows it.
  if (kernel.shared_bytes != 0 && kernel.shared_bytes < decoder.architecture().reserved_shared_bytes)
    forbid_loops(eligibility, Reason::unreadable_code, "its shared memory has an unknown layout");
  return eligibility;
}

}  // namespace elastic::sass
