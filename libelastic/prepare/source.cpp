#include "prepare/source.h"

#include <unordered_set>

#include "prepare/backends/list.h"

namespace elastic::prepare {

Source::Source(const image::Image& image, std::uint32_t architecture) {
#define ELASTIC_OPEN(name) backends_.push_back(open_##name(image, architecture));
  ELASTIC_BACKENDS(ELASTIC_OPEN)
#undef ELASTIC_OPEN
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

Source::Choice Source::choose(std::string_view kernel) {
  std::vector<Choice> tried;
  for (const auto& backend : backends_) {
    tried.push_back({backend.get(), backend->analyse(kernel)});
    if (tried.back().eligibility.allows(Mode::loop) || tried.back().eligibility.allows(Mode::slice))
      return tried.back();
  }
  return tried.front();
}

}  // namespace elastic::prepare
