#include <memory>

#include "commands/commands.h"
#include "commands/input/kernels.h"
#include "prepare/backends/ptx.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

constexpr unsigned kFewestRegisters = 24;
constexpr unsigned kMostRegisters = 255;

struct RewriteRequest {
  Input input;
  std::string kernel;
  rewrite::Variant variant;
};

Result<std::string> run_rewrite(const RewriteRequest& request) {
  Result<std::string> outcome = Error{concat(request.input.path, " has no kernel named ", request.kernel)};
  // If one image's copy of the kernel is refused, another's may still do.
  const Result<> read = for_each_kernel(request.input, [&](const Kernel& kernel) {
    if (kernel.name != request.kernel) return Next::go_on;
    auto text = prepare::PtxBackend(kernel.image, kernel.architecture).rewrite(kernel.name, request.variant);
    if (!text) {
      outcome = Error{concat(kernel.name, ": ", text.error().message)};
      return Next::go_on;
    }
    outcome = std::move(text->ptx);
    return Next::stop;
  });
  if (!read) return read.error();
  return outcome;
}

Option mode_option(Mode& mode) {
  const auto take = [&mode](const std::string& name) -> Result<> {
    mode = name == "loop" ? Mode::loop : Mode::slice;
    return {};
  };
  return {"--mode", "MODE", "The form to print", take, true, {"loop", "slice"}};
}

}  // namespace

Command rewrite_command() {
  const auto request = std::make_shared<RewriteRequest>();
  rewrite::Variant& variant = request->variant;
  return {
      .name = "rewrite",
      .summary = "Print one kernel's elastic form as a PTX module",
      .options = {file_argument(request->input), architecture_option(request->input),
                  required(
                      text_option("--kernel", "NAME", "The mangled name, as inspect --json lists it", request->kernel)),
                  mode_option(variant.mode),
                  flag("--resize-blocks", "In loop mode, run on physical blocks of any size", variant.resized_blocks),
                  number_option("--max-registers", "Cap the registers of each thread", variant.register_limit,
                                kFewestRegisters, kMostRegisters)},
      .examples = {{"elastic rewrite ./app --kernel _Z5scalePf --mode loop > scale.ptx",
                    "See what would run in place of scale(float*)."}},
      .action = [request] {
        if (request->variant.resized_blocks && request->variant.mode != Mode::loop) {
          return fail(kBadUsage, "--resize-blocks requires --mode loop");
        }
        return print(run_rewrite(*request));
      }};
}

}  // namespace elastic::cli
