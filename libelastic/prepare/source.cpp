#include "prepare/source.h"

#include <algorithm>
#include <optional>

#include "predict/features.h"
#include "prepare/jit_link.h"
#include "prepare/rounding.h"
#include "ptx/analysis.h"
#include "ptx/link.h"
#include "ptx/parse.h"
#include "ptx/print.h"
#include "rewrite/judge.h"
#include "rewrite/passes.h"
#include "support/text.h"

namespace elastic::prepare {
namespace {

Result<ptx::Module> parse_all(const std::vector<image::PtxSource>& sources) {
  if (sources.size() == 1) return ptx::parse(sources.front().text);
  std::vector<ptx::Module> modules;
  for (const image::PtxSource& source : sources) {
    auto module = ptx::parse(source.text);
    if (!module) return module.error();
    modules.push_back(*std::move(module));
  }
  return ptx::link(std::move(modules));
}

}  // namespace

struct Source::State {
  ptx::Module module;
  std::uint32_t architecture = 0;
  bool is_linked = false;
  std::string cubin;  ///< The original; empty if the driver assembles it.
  std::vector<std::string> options;
  std::optional<ptx::Analysis> analysis;
  std::optional<predict::FeatureFinder> finder;
  rewrite::Judge judge{module};
  rewrite::Eligibility without_ptx = rewrite::refuse(Reason::no_ptx);  ///< For each kernel that `module` lacks.

  /// Of the kernel that was compiled last, whose other variants come next.
  const ptx::Function* rounded = nullptr;
  Result<Rounding> rounding;

  Result<> read(const image::Image& image) {
    const auto sources = image::ptx_for(image, architecture);
    if (!sources) return sources.error();
    if (sources->empty()) return {};
    options = sources->front().options;
    // The linked module is compiled as a whole, so it could not give each part its own rounding.
    if (std::ranges::any_of(*sources, [&](const image::PtxSource& source) { return source.options != options; })) {
      return Error{"its parts were compiled with different options"};
    }
    auto original = image::cubin_for(image, architecture);
    if (!original) return original.error();
    cubin = *std::move(original);
    is_linked = !image.linked.empty();
    auto parsed = parse_all(*sources);
    if (!parsed) return parsed.error();
    module = *std::move(parsed);
    analysis.emplace(module);
    // The assembler does not optimise such PTX, and so fuses no multiplication. Rewriting drops the target.
    if (std::ranges::count(module.targets, "debug") != 0) {
      std::erase_if(options, [](const std::string& option) { return option.starts_with("--opt-level"); });
      options.emplace_back("--opt-level=0");
    }
    return {};
  }

  const ptx::Function* find_kernel(std::string_view name) const {
    return analysis ? analysis->find_kernel(name) : nullptr;
  }
};

Source::Source(const image::Image& image, std::uint32_t architecture) : state_(std::make_unique<State>()) {
  state_->architecture = architecture;
  if (const Result<> read = state_->read(image); !read) {
    state_->without_ptx = rewrite::refuse(Reason::unreadable_ptx, read.error().message);
  }
}

Source::~Source() = default;

std::vector<std::string> Source::kernels() const {
  std::vector<std::string> names;
  if (!state_->analysis) return names;
  for (const ptx::Function* kernel : state_->analysis->kernels()) names.push_back(kernel->name);
  return names;
}

rewrite::Eligibility Source::judge(std::string_view kernel) {
  const ptx::Function* function = state_->find_kernel(kernel);
  return function == nullptr ? state_->without_ptx
                             : state_->judge.eligibility_of(state_->analysis->facts_of(*function));
}

Result<KernelText> Source::rewrite(std::string_view kernel, const rewrite::Variant& variant,
                                   std::span<const rewrite::Pin> pins) {
  const ptx::Function* function = state_->find_kernel(kernel);
  if (function == nullptr) return Error{rewrite::refusal_of(state_->without_ptx, variant)};
  auto rewritten = rewrite::rewrite(state_->module, state_->analysis->facts_of(*function), variant, pins);
  if (!rewritten) return rewritten.error();
  return KernelText{ptx::print(rewritten->module), state_->options, std::move(rewritten->variables),
                    function->parameters.size()};
}

Result<CompiledKernel> Source::compile(std::string_view kernel, const rewrite::Variant& variant, Compiler& compiler,
                                       std::size_t first_compiler) {
  if (std::string refusal = rewrite::refusal_of(judge(kernel), variant); !refusal.empty()) return Error{refusal};
  const auto assembler = [&](bool is_relocatable) {
    return [&, is_relocatable](const ptx::Module& module, bool with_lines) -> Result<std::string> {
      std::vector<std::string> options = state_->options;
      if (with_lines) options.emplace_back("-lineinfo");
      if (is_relocatable) options.emplace_back(kRelocatable);
      auto cubin = compiler.compile(ptx::print(module), options, state_->architecture, first_compiler);
      return cubin ? Result(std::move(cubin->bytes)) : cubin.error();
    };
  };
  const Rounding::Assemblers assemblers = {assembler(state_->is_linked), assembler(!state_->is_linked)};
  Result<Rounding>& rounding = state_->rounding;
  if (const ptx::Function* function = state_->find_kernel(kernel); std::exchange(state_->rounded, function) != function)
    rounding = Rounding::learn(rewrite::extract(state_->module, state_->analysis->facts_of(*function)), state_->cubin,
                               assemblers);
  if (!rounding) return rounding.error();

  auto text = rewrite(kernel, variant, rounding->pins());
  if (!text) return text.error();
  auto cubin = compiler.compile(text->ptx, text->options, state_->architecture, first_compiler);
  if (!cubin) return cubin.error();
  if (!rounding->holds_for(cubin->bytes, variant.mode, assemblers)) return unknown_rounding();
  return CompiledKernel{variant, *std::move(cubin), std::move(text->variables), text->parameters};
}

double Source::intensity_of(std::string_view kernel, const predict::Launch& launch) {
  if (!state_->finder) state_->finder.emplace(state_->module);
  return state_->finder->intensity_of(kernel, launch);
}

}  // namespace elastic::prepare
