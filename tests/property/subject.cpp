#include "tests/property/subject.h"

#include <stdexcept>

#include "ptx/parse.h"
#include "support/text.h"
#include "tests/property/case.h"

namespace elastic::property {
namespace {

template <class T>
T value_of(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

}  // namespace

Subject::Subject(const std::string& ptx) : module_(value_of(ptx::parse(ptx))) {
  ptx::Analysis analysis(module_);
  facts_ = analysis.facts_of(*analysis.find_kernel(kKernelName));
  eligibility_ = rewrite::judge(module_, facts_);
}

std::vector<rewrite::Variant> Subject::variants(device::Extent block) const {
  std::vector<rewrite::Variant> variants;
  if (eligibility_.allows(Mode::loop) && eligibility_.loops_with(block)) {
    variants.push_back(kLoop);
    if (eligibility_.resizable_blocks) variants.push_back(kResizedLoop);
  }
  if (eligibility_.allows(Mode::slice)) variants.push_back(kSlice);
  return variants;
}

rewrite::Rewritten Subject::rewrite(const rewrite::Variant& variant) const {
  return value_of(rewrite::rewrite(module_, facts_, variant));
}

void Subject::overlook_divergent_exit() {
  facts_.divergent_exit = false;
  eligibility_ = rewrite::judge(module_, facts_);
}

std::string describe(const rewrite::Variant& variant) {
  return concat(name_of(variant.mode), variant.resized_blocks ? " with resized blocks" : "");
}

}  // namespace elastic::property
