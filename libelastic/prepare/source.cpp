#include "prepare/source.h"

#include <unordered_set>

#include "prepare/backends/list.h"

namespace elastic::prepare {
namespace {

/// Any other refusal is of what the kernel does, and holds whatever another back end makes of it.
bool is_of_route(Reason reason) {
  return reason == Reason::no_ptx || reason == Reason::unreadable_ptx || reason == Reason::unknown_instruction ||
         reason == Reason::unknown_callee || reason == Reason::unreachable_state;
}

}  // namespace

Source::Source(const image::Image& image, const Target& target) {
#define ELASTIC_OPEN(name) backends_.push_back(open_##name(image, target));
  ELASTIC_BACKENDS(ELASTIC_OPEN)
#undef ELASTIC_OPEN
  std::erase(backends_, nullptr);
}

std::vector<std::string> Source::kernels() const {
  std::vector<std::string> names;
  std::unordered_set<std::string> known;
  for (const auto& backend : backends_) {
    for (const std::string& name : backend->kernels()) {
      if (known.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

// Launches are checked against one back end's eligibility, so no other may build a variant that it fails to.
Built Source::build(std::string_view kernel, const rewrite::Variant& variant, Compiler& compiler,
                    std::size_t first_compiler) {
  const Choice choice = choose(kernel);
  if (std::string refusal = refusal_of(choice.eligibility, variant); !refusal.empty())
    return Failure{.message = refusal};
  return choice.backend->build(kernel, variant, compiler, first_compiler);
}

std::optional<rewrite::Eligibility> Source::change_route(
    std::string_view kernel, const std::function<bool(const rewrite::Eligibility&)>& accepts) {
  const Backend* present = choose(kernel).backend;
  for (auto later = backends_.rbegin(); later->get() != present; ++later) {
    Backend* backend = later->get();
    Choice choice{backend, backend->analyse(kernel)};
    if (!choice.eligibility.is_rewritable() || (accepts && !accepts(choice.eligibility))) continue;
    choice.eligibility.route = backend->route();
    last_ = std::move(choice);
    return last_->eligibility;
  }
  return std::nullopt;
}

Source::Choice Source::choose(std::string_view kernel) {
  if (last_ && last_name_ == kernel) return *last_;
  last_name_ = kernel;
  last_.reset();
  for (const auto& backend : backends_) {
    Choice choice{backend.get(), backend->analyse(kernel)};
    if (choice.eligibility.against_slice != Reason::no_ptx) choice.eligibility.route = backend->route();
    if (!last_ || last_->eligibility.route == Route::none || choice.eligibility.is_rewritable())
      last_ = std::move(choice);
    if (!is_of_route(last_->eligibility.against_slice)) break;
  }
  return *last_;
}

}  // namespace elastic::prepare
