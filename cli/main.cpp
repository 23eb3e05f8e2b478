#include <CLI/CLI.hpp>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <exception>
#include <limits>

#include "commands.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;
constexpr std::uint32_t kFewestRegisters = 24;
constexpr std::uint32_t kMostRegisters = 255;

// A suffix, as in sm_90a, names the same GPU.
std::uint32_t parse_architecture(const std::string& given) {
  std::string_view text = given;
  if (text.starts_with("sm_")) text.remove_prefix(3);
  if (text.ends_with('a') || text.ends_with('f')) text.remove_suffix(1);
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || number < 10) {
    throw CLI::ValidationError("--arch", concat(given, " is not an architecture such as sm_90"));
  }
  return number;
}

double parse_number(const std::string& option, const std::string& text) {
  if (text == "unbounded") return std::numeric_limits<double>::infinity();
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw CLI::ValidationError(option, concat('"', text, "\" is not a number"));
  }
  return number;
}

void describe_input(CLI::App& command, Input& input) {
  command.add_option("FILE", input.path, "An executable, shared library, fat binary, cubin or PTX file")->required();
  command
      .add_option_function<std::string>(
          "--arch", [&input](const std::string& text) { input.architecture = parse_architecture(text); },
          "The GPU, such as sm_90; by default the highest that the code was built for")
      ->type_name("ARCH");
}

CLI::App& describe_inspect(CLI::App& app, InspectRequest& request) {
  CLI::App& command =
      *app.add_subcommand("inspect", "List a file's kernels, the modes that each can take, and why not");
  describe_input(command, request.input);
  command.add_flag("--json", request.as_json, "Print JSON");
  return command;
}

void describe_rewrite(CLI::App& app, RewriteRequest& request) {
  CLI::App& command = *app.add_subcommand("rewrite", "Print one kernel's elastic form as a PTX module");
  rewrite::Variant& variant = request.variant;
  describe_input(command, request.input);
  command.add_option("--kernel", request.kernel, "The mangled name, as inspect lists it")
      ->required()
      ->type_name("NAME");
  command
      .add_option_function<std::string>(
          "--mode", [&variant](const std::string& name) { variant.mode = name == "loop" ? Mode::loop : Mode::slice; },
          "The form to print")
      ->required()
      ->check(CLI::IsMember({"loop", "slice"}));
  command.add_flag("--resize-blocks", variant.resized_blocks, "In loop mode, run on physical blocks of any size");
  command.add_option("--max-registers", variant.register_limit, "Cap the registers of each thread")
      ->check(CLI::Range(kFewestRegisters, kMostRegisters));
  command.callback([&variant] {
    if (variant.resized_blocks && variant.mode != Mode::loop)
      throw CLI::RequiresError("--resize-blocks", "--mode loop");
  });
}

CLI::App& describe_model(CLI::App& app, FusionRequest& request) {
  CLI::App& model = *app.add_subcommand("model", "Evaluate a performance model")->require_subcommand(0, 1);
  CLI::App& command = *model.add_subcommand(
      "fusion", "The fused stages that a speed-up over the CPU needs: N = ((A M + B) / M)(S - 1) / (n - S)");
  const auto add_number = [&command](const std::string& name, double& number, const char* symbol, const char* help) {
    const auto store = [name, &number](const std::string& text) { number = parse_number(name, text); };
    return command.add_option_function<std::string>(name, store, help)->type_name(symbol);
  };
  add_number("--speedup", request.speedup, "S", "At least 1, and below n")->required();
  add_number("--operations", request.operations, "M", "In each stage: at least 1, or `unbounded`")->required();
  add_number("--coefficient", request.model.coefficient, "A",
             "26 by default, as the paper prints and its table follows; its own constants give 36");
  add_number("--constant", request.model.constant, "B", "10 by default");
  add_number("--threads", request.model.threads, "n", "Of a warp; 32 by default");
  command.add_flag("--json", request.as_json, "Print JSON");
  model.callback([&command] {
    if (!command.parsed()) throw CLI::RequiredError("the model's name, fusion,");
  });
  return command;
}

int fail(int status, std::string_view cause) {
  std::fprintf(stderr, "elastic: %s\n", printable(cause).c_str());
  return status;
}

int print(const Result<std::string>& output) {
  if (!output) return fail(kBadInput, output.error().message);
  if (std::fwrite(output->data(), 1, output->size(), stdout) != output->size() || std::fflush(stdout) != 0) {
    return fail(kBadInput, concat("cannot write the output: ", std::strerror(errno)));
  }
  return 0;
}

int run(int argc, char** argv) {
  CLI::App app("Shows what libelastic makes of a program's CUDA kernels. Needs no GPU.", "elastic");
  app.set_version_flag("--version", "elastic " ELASTIC_VERSION);
  app.require_subcommand(0, 1);
  InspectRequest inspect;
  RewriteRequest rewrite;
  FusionRequest fusion;
  const CLI::App& inspect_command = describe_inspect(app, inspect);
  describe_rewrite(app, rewrite);
  const CLI::App& fusion_command = describe_model(app, fusion);
  try {
    app.parse(argc, argv);
    // Checked last, so that a mistyped subcommand is named as such.
    if (app.get_subcommands().empty()) throw CLI::RequiredError("a subcommand, inspect, rewrite or model,");
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    return fail(kBadUsage, concat(error.what(), " (see elastic --help)"));
  }
  if (fusion_command.parsed()) return print(run_model_fusion(fusion));
  return print(inspect_command.parsed() ? run_inspect(inspect) : run_rewrite(rewrite));
}

}  // namespace
}  // namespace elastic::cli

int main(int argc, char** argv) {
  try {
    return elastic::cli::run(argc, argv);
  } catch (const std::exception& error) {
    return elastic::cli::fail(elastic::cli::kBadInput, error.what());
  }
}
