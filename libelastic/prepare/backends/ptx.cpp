#include "prepare/backends/ptx.h"

#include <algorithm>

#include "image/cubin.h"
#include "prepare/backends/list.h"
#include "prepare/jit_link.h"
#include "ptx/link.h"
#include "ptx/parse.h"
#include "ptx/print.h"
#include "rewrite/passes.h"

namespace elastic::prepare {
namespace {

Result<ptx::Module> parse_all(const std::vector<image::PtxSource>& sources) {
  std::vector<ptx::Module> modules;
  for (const image::PtxSource& source : sources) {
    auto module = ptx::parse(source.text);
    if (!module) return module.error();
    modules.push_back(*std::move(module));
  }
  return ptx::link(std::move(modules));
}

}  // namespace

std::unique_ptr<Backend> open_ptx(const image::Image& image, const Target& target) {
  return target.allows(Route::ptx) ? std::make_unique<PtxBackend>(image, target.architecture) : nullptr;
}

PtxBackend::PtxBackend(const image::Image& image, std::uint32_t architecture) : architecture_(architecture) {
  if (const Result<> done = read(image); !done)
    without_ptx_ = rewrite::refuse(Reason::unreadable_ptx, done.error().message);
}

Result<> PtxBackend::read(const image::Image& image) {
  const auto sources = image::ptx_for(image, architecture_);
  if (!sources) return sources.error();
  if (sources->empty()) return {};
  options_ = sources->front().options;
  // The linked module is compiled as a whole, so it could not give each part its own rounding.
  if (std::ranges::any_of(*sources, [&](const image::PtxSource& source) { return source.options != options_; }))
    return Error{"its parts were compiled with different options"};
  auto original = image::cubin_for(image, architecture_);
  if (!original) return original.error();
  cubin_ = *std::move(original);
  is_linked_ = !image.linked.empty();
  auto parsed = parse_all(*sources);
  if (!parsed) return parsed.error();
  module_ = *std::move(parsed);
  analysis_.emplace(module_);
  // The assembler does not optimise such PTX, and so fuses no multiplication. Rewriting drops the target.
  if (std::ranges::count(module_.targets, "debug") != 0) {
    std::erase_if(options_, [](const std::string& option) { return option.starts_with("--opt-level"); });
    options_.emplace_back("--opt-level=0");
  }
  return {};
}

std::vector<std::string> PtxBackend::kernels() const {
  std::vector<std::string> names;
  if (!analysis_) return names;
  for (const ptx::Function* kernel : analysis_->kernels()) names.push_back(kernel->name);
  return names;
}

rewrite::Eligibility PtxBackend::analyse(std::string_view kernel) {
  const ptx::Function* function = find(kernel);
  return function == nullptr ? without_ptx_ : judge_.eligibility_of(analysis_->facts_of(*function));
}

Result<KernelText> PtxBackend::rewrite(std::string_view kernel, const rewrite::Variant& variant,
                                       std::span<const rewrite::Pin> pins) {
  const ptx::Function* function = find(kernel);
  if (function == nullptr) return Error{rewrite::refusal_of(without_ptx_, variant)};
  auto rewritten = rewrite::rewrite(module_, analysis_->facts_of(*function), variant, pins);
  if (!rewritten) return rewritten.error();
  return KernelText{ptx::print(rewritten->module), options_, std::move(rewritten->variables)};
}

Built PtxBackend::build(std::string_view kernel, const rewrite::Variant& variant, Compiler& compiler,
                        std::size_t first_compiler) {
  const auto assembler = [&](bool is_relocatable) {
    return [&, is_relocatable](const ptx::Module& module, bool with_lines) -> Result<std::string> {
      std::vector<std::string> options = options_;
      if (with_lines) options.emplace_back("-lineinfo");
      if (is_relocatable) options.emplace_back(kRelocatable);
      auto cubin = compiler.compile(ptx::print(module), options, architecture_, first_compiler);
      return cubin ? Result(std::move(cubin->bytes)) : cubin.error();
    };
  };
  const Rounding::Assemblers assemblers = {assembler(is_linked_), assembler(!is_linked_)};
  const ptx::Function* function = find(kernel);
  if (std::exchange(rounded_, function) != function)
    rounding_ = Rounding::learn(rewrite::extract(module_, analysis_->facts_of(*function)), cubin_, assemblers);
  if (!rounding_) return Failure{.message = rounding_.error().message};
  std::optional<Rounding>& rounding = *rounding_;
  if (!rounding) return Failure{Reason::rounding};

  auto text = rewrite(kernel, variant, rounding->pins());
  auto cubin = text ? compiler.compile(text->ptx, text->options, architecture_, first_compiler) : text.error();
  if (!cubin) return Failure{.message = cubin.error().message};
  if (!rounding->holds_for(cubin->bytes, variant.mode, assemblers)) return Failure{Reason::rounding};
  CompiledKernel compiled{variant, *std::move(cubin), std::move(text->variables), function->parameters.size()};
  for (const std::string& variable : compiled.variables) {
    if (variant.copied_constants && image::has_symbol(compiled.cubin.bytes, variable))
      compiled.constants.push_back(variable);
  }
  return compiled;
}

double PtxBackend::intensity_of(std::string_view kernel, const predict::Launch& launch) {
  if (!finder_) finder_.emplace(module_);
  return finder_->intensity_of(kernel, launch);
}

}  // namespace elastic::prepare
