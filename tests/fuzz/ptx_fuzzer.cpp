#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "predict/features.h"
#include "ptx/analysis.h"
#include "ptx/parse.h"
#include "ptx/print.h"

namespace {

void require(bool holds, const char* what, const std::string& text) {
  if (holds) return;
  std::fprintf(stderr, "%s:\n%s\n", what, text.c_str());
  std::abort();
}

// The library knows no arguments. The second block has rows that are no whole warps, and a short last warp.
const elastic::predict::Launch kLaunches[] = {{{4096, 1, 1}, {256, 1, 1}}, {{2'000'000'000, 65'535, 3}, {7, 5, 3}}};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace elastic;
  const auto module = ptx::parse({data, size});
  if (!module) {
    const std::string& message = module.error().message;
    require(!message.empty() && message.find('\n') == std::string::npos, "the error is not one line", message);
    return 0;
  }

  const std::string printed = ptx::print(*module);
  const auto again = ptx::parse(printed);
  require(again && *again == *module, "the printed text does not parse to the same tree", printed);

  ptx::Analysis analysis(*module);
  predict::FeatureFinder finder(*module);
  for (const ptx::Function* kernel : analysis.kernels()) {
    const ptx::KernelFacts facts = analysis.facts_of(*kernel);
    require(!facts.functions.empty(), "a kernel's facts do not list it", kernel->name);
    for (const predict::Launch& launch : kLaunches) {
      const Result<predict::Features> features = finder.features_of(kernel->name, launch);
      if (!features) continue;
      predict::NamedNumbers numbers = named(*features);
      numbers.emplace_back("intensity", finder.intensity_of(kernel->name, launch));
      for (const auto& [name, number] : numbers) {
        require(std::isfinite(number) && number >= 0, "a feature is negative or not finite", name);
      }
    }
  }
  return 0;
}
