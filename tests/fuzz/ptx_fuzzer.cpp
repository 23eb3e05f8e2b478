#include <cstdio>
#include <cstdlib>
#include <string>

#include "ptx/analysis.h"
#include "ptx/parse.h"
#include "ptx/print.h"

namespace {

void require(bool holds, const char* what, const std::string& text) {
  if (holds) return;
  std::fprintf(stderr, "%s:\n%s\n", what, text.c_str());
  std::abort();
}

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
  for (const ptx::Function* kernel : analysis.kernels()) {
    const ptx::KernelFacts facts = analysis.facts_of(*kernel);
    require(!facts.functions.empty(), "a kernel's facts do not list it", kernel->name);
  }
  return 0;
}
