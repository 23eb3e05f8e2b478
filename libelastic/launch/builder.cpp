#include "launch/builder.h"

#include <algorithm>

#include "measure/occupancy.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

// A syntax tree is several times the size of its text, so only the latest are kept.
constexpr std::size_t kParsedModules = 4;

// With this many registers to spare the cap does not bind, and an uncapped form is not worth compiling.
constexpr std::uint32_t kRegistersOfLoop = 10;

}  // namespace

Builder::Builder(const Options& options, int driver_version)
    : options_(options), compiler_({options.cache_dir, options.cache_bytes, driver_version}) {}

Build Builder::build(const Request& request, std::size_t first_compiler) {
  const registry::Kernel& kernel = *request.kernel;
  Build build{request};
  if (!kernel.module) {
    build.verdict = rewrite::refuse(Reason::no_ptx);
  } else if (!kernel.module->image) {
    build.verdict = rewrite::refuse(Reason::unreadable_ptx, kernel.module->image.error().message);
  } else {
    build.verdict = source_of(kernel).judge(kernel.name());
  }
  const std::vector<rewrite::Variant> variants = variants_for(request, build.verdict);
  if (variants.empty()) {
    const bool has_mode = build.verdict.allows(Mode::loop) || build.verdict.allows(Mode::slice);
    build.failure = has_mode ? Reason::rule : build.verdict.against_slice;
    warn_of_refusal(kernel, build.verdict);
    return build;
  }
  Error problem;
  for (const rewrite::Variant& variant : variants) {
    auto text = source_of(kernel).rewrite(kernel.name(), variant);
    auto cubin = text ? compiler_.compile(text->ptx, text->options, kernel.context->gpu.architecture, first_compiler)
                      : text.error();
    if (cubin) {
      build.forms.push_back({variant, *std::move(cubin), std::move(text->variables)});
    } else {
      problem = cubin.error();
    }
  }
  if (build.forms.empty()) {
    build.failure = Reason::compiler_failed;
    if (first_compiler == 0) log::warn_once("compile", concat(kernel.name(), " runs native: ", problem.message));
  }
  return build;
}

prepare::Source& Builder::source_of(const registry::Kernel& kernel) {
  const std::uint32_t architecture = kernel.context->gpu.architecture;
  for (const Parsed& parsed : parsed_) {
    if (parsed.module == kernel.module && parsed.architecture == architecture) return *parsed.source;
  }
  if (parsed_.size() == kParsedModules) parsed_.pop_front();
  parsed_.push_back(
      {kernel.module, architecture, std::make_unique<prepare::Source>(*kernel.module->image, architecture)});
  return *parsed_.back().source;
}

std::vector<rewrite::Variant> Builder::variants_for(const Request& request, const rewrite::Verdict& verdict) const {
  const registry::Kernel& kernel = *request.kernel;
  const std::optional<Mode> asked = mode_asked_for(options_, kernel.name());
  const auto may_use = [&](Mode mode) { return verdict.allows(mode) && asked.value_or(mode) == mode; };
  const auto limit_for = [&](std::uint32_t threads) {
    return measure::register_limit_for(kernel.context->gpu, kernel.footprint,
                                       {threads, request.shape.dynamic_shared_bytes});
  };
  std::vector<rewrite::Variant> variants;
  if (may_use(Mode::loop)) {
    const bool resized = options_.policy == Policy::fixed && options_.block_threads != 0 && verdict.resizable_blocks;
    const std::uint32_t limit = limit_for(resized ? options_.block_threads : request.shape.threads());
    variants.push_back({Mode::loop, resized, limit});
    if (limit < kernel.footprint.registers + kRegistersOfLoop) variants.push_back({Mode::loop, resized});
  }
  const bool loops_this_launch = !variants.empty() && !request.in_clusters && verdict.loops_with(request.shape.block);
  if (may_use(Mode::slice) && !loops_this_launch) variants.push_back({Mode::slice});
  return variants;
}

void Builder::warn_of_refusal(const registry::Kernel& kernel, const rewrite::Verdict& verdict) const {
  const Reason reason = verdict.against_slice;
  const std::string line = concat(kernel.name(), " runs native: ", rewrite::explain(verdict));
  if (reason == Reason::no_ptx && options_.policy != Policy::fixed) {
    const std::uint32_t architecture = kernel.context->gpu.architecture;
    log::warn_once("no PTX", concat(line, ". If it is yours, keep its PTX with nvcc -arch=sm_", architecture,
                                    " or CMAKE_CUDA_ARCHITECTURES=", architecture));
  } else if (reason == Reason::unreadable_ptx || reason == Reason::unknown_instruction) {
    log::warn_once("unknown PTX", line);
  } else {
    log::info(line);
  }
}

}  // namespace elastic::launch
