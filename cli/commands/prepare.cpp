#include <algorithm>
#include <memory>

#include "commands/commands.h"
#include "commands/doctor/machine.h"
#include "commands/input/gpu_models.h"
#include "commands/input/kernels.h"
#include "measure/occupancy.h"
#include "prepare/variants.h"
#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "terminal/json_text.h"
#include "terminal/progress_bar.h"
#include "terminal/setting_options.h"

namespace elastic::cli {
namespace {

constexpr std::uint32_t kWarpThreads = 32;
constexpr std::uint32_t kMostThreads = 1024;

struct PrepareRequest {
  Input input;
  std::string pattern = "*";
  unsigned block_threads = 0;
  unsigned shared_bytes = 0;
  bool as_json = false;
};

struct Row {
  std::string name;
  std::uint32_t architecture = 0;
  std::size_t forms = 0;
  std::string reason;  ///< Why there is none, or none from its PTX.
  bool has_failed = false;
  Route route = Route::none;
};

/// The program's launches are not known, but all block shapes together need only a few variants.
std::vector<device::Extent> blocks_to_cover(const PrepareRequest& request) {
  if (request.block_threads != 0) return {{request.block_threads, 1, 1}};
  std::vector<device::Extent> blocks;
  for (std::uint32_t threads = kWarpThreads; threads <= kMostThreads; threads += kWarpThreads)
    blocks.push_back({threads, 1, 1});
  return blocks;
}

/// Compiles each variant of one kernel once, however many block shapes ask for it.
class Variants {
 public:
  Variants(const Kernel& kernel, prepare::Compiler& compiler) : kernel_(kernel), compiler_(compiler) {}

  prepare::Built build(const rewrite::Variant& variant) {
    const Key key(kernel_.source.route_of(kernel_.name), variant);
    const auto known = std::ranges::find(outcomes_, key, &Outcome::first);
    if (known != outcomes_.end()) return known->second;
    return outcomes_.emplace_back(key, kernel_.source.build(kernel_.name, variant, compiler_)).second;
  }

  std::size_t compiled() const {
    return std::ranges::count_if(outcomes_, [](const Outcome& outcome) {
      return std::holds_alternative<prepare::CompiledKernel>(outcome.second);
    });
  }

 private:
  using Key = std::pair<Route, rewrite::Variant>;
  using Outcome = std::pair<Key, prepare::Built>;

  const Kernel& kernel_;
  prepare::Compiler& compiler_;
  std::vector<Outcome> outcomes_;
};

Row prepare_kernel(const Kernel& kernel, const PrepareRequest& request, const Options& settings,
                   prepare::Compiler& compiler) {
  rewrite::Eligibility eligibility = kernel.source.analyse(kernel.name);
  const auto register_limit_for = [&, gpu = gpu_of(kernel.architecture)](std::uint32_t threads) {
    if (!gpu || !kernel.usage) return measure::kMostRegisters;
    return measure::register_limit_for(*gpu, {kernel.usage->registers, kernel.usage->static_shared_bytes},
                                       {threads, request.shared_bytes});
  };
  Row row{kernel.name, kernel.architecture};
  Variants variants(kernel, compiler);
  for (const device::Extent& block : blocks_to_cover(request)) {
    const prepare::Forms forms =
        prepare::build_variants(settings, kernel.source,
                                {.name = kernel.name,
                                 .eligibility = eligibility,
                                 .block = block,
                                 .block_may_change = true,
                                 .register_limit_for = register_limit_for},
                                [&](const rewrite::Variant& variant) { return variants.build(variant); });
    eligibility = forms.eligibility;
    if (!forms.why_patched.empty()) row.reason = "patched instead: " + forms.why_patched;
    if (!forms.failure) continue;
    row.reason = forms.failure->message;
    row.has_failed = forms.failure->reason == Reason::compiler_failed;
  }
  row.forms = variants.compiled();
  const device::Extent usual{request.block_threads == 0 ? rewrite::kResizedThreads : request.block_threads};
  if (row.forms != 0) row.route = settle_route(settings, kernel.source, {kernel.name, eligibility, usual}).route;
  if (row.forms == 0 && row.reason.empty())
    row.reason = eligibility.is_rewritable() ? std::string(message_of(Reason::rule)) : rewrite::explain(eligibility);
  return row;
}

std::vector<Input> inputs_for(const Input& given, const Machine& machine) {
  if (given.architecture || machine.gpus.empty()) return {given};
  std::vector<Input> inputs;
  for (const InstalledGpu& gpu : machine.gpus) {
    if (std::ranges::count(inputs, gpu.architecture, &Input::architecture) == 0)
      inputs.push_back({given.path, gpu.architecture, given.route});
  }
  return inputs;
}

Result<> check_cache(const Options& settings) {
  if (settings.cache_bytes == 0) return Error{"the cache is turned off: its size limit is 0"};
  if (settings.cache_dir.empty()) return Error{"there is no cache folder: set HOME or ELASTIC_CACHE_DIR"};
  const auto folder = open_private_folder(settings.cache_dir);
  if (!folder) return folder.error();
  if (::access(folder->c_str(), W_OK) != 0) return system_error("write to", *folder);
  return {};
}

Result<std::vector<Row>> prepare_kernels(const PrepareRequest& request, const Options& settings) {
  const Machine machine = survey_machine();
  const std::vector<Input> inputs =
      inputs_for({request.input.path, request.input.architecture, settings.route}, machine);
  const std::vector<Rule> selection = {{.pattern = request.pattern, .mode = Mode::loop}};
  const auto for_each_selected = [&](const std::function<void(const Kernel&)>& visit, prepare::Compiler* assembler) {
    const auto select = [&](const Kernel& kernel) {
      if (mode_for(selection, kernel.name)) visit(kernel);
      return Next::go_on;
    };
    Result<> read;
    for (auto input = inputs.begin(); read && input != inputs.end(); ++input)
      read = for_each_kernel(*input, select, assembler);
    return read;
  };

  std::size_t total = 0;
  if (const auto read = for_each_selected([&](const Kernel&) { ++total; }, nullptr); !read) return read.error();
  if (total == 0) return Error{concat(request.input.path, " has no kernel that matches ", request.pattern)};
  if (const auto usable = check_cache(settings); !usable) return usable.error();

  prepare::Compiler compiler({settings.cache_dir, settings.cache_bytes, machine.driver_version});
  prepare::Compiler uncached({.driver_version = machine.driver_version});
  const ProgressBar bar;
  std::vector<Row> rows;
  const auto add_row = [&](const Kernel& kernel) {
    bar.show(std::min(rows.size(), total), total, names_of(kernel.name).full);
    rows.push_back(prepare_kernel(kernel, request, settings, compiler));
  };
  if (const auto read = for_each_selected(add_row, &uncached); !read) return read.error();
  return rows;
}

std::string as_json(const std::vector<Row>& rows, const std::string& folder) {
  Json kernels = Json::array();
  for (const Row& row : rows) {
    kernels.push_back({{"name", row.name},
                       {"architecture", concat("sm_", row.architecture)},
                       {"forms", row.forms},
                       {"route", route_in_json(row.route)},
                       {"reason", row.reason}});
  }
  return json_text({{"folder", folder}, {"kernels", std::move(kernels)}});
}

std::string as_table(const std::vector<Row>& rows, const std::string& folder) {
  Table table({"ARCH", ">FORMS", "ROUTE", "KERNEL"});
  for (const Row& row : rows) {
    table.add_row({concat("sm_", row.architecture),
                   {concat(row.forms), row.has_failed ? Colour::red : Colour::plain},
                   std::string(words_for(row.route)),
                   names_of(row.name).signature});
    if (!row.reason.empty()) table.add_note(row.reason);
  }
  const auto ready = std::ranges::count_if(rows, [](const Row& row) { return row.forms != 0; });
  return concat(table.render(Terminal::of(stdout)), "\nPrepared ", ready, " of ", counted(rows.size(), "kernel"),
                " in ", printable(folder), '\n');
}

int prepare_file(const PrepareRequest& request) {
  const auto settings = current_settings();
  if (!settings) return fail(kBadInput, settings.error().message);
  const auto rows = prepare_kernels(request, *settings);
  if (!rows) return fail(kBadInput, rows.error().message);
  const auto failed = std::ranges::find_if(*rows, &Row::has_failed);
  if (failed == rows->end() || std::ranges::any_of(*rows, &Row::forms)) {
    const int status =
        print(request.as_json ? as_json(*rows, settings->cache_dir) : as_table(*rows, settings->cache_dir));
    if (failed == rows->end()) return status;
  }
  return fail(kBadInput, concat("cannot compile ", names_of(failed->name).full, ": ", failed->reason));
}

}  // namespace

Command prepare_command() {
  const auto request = std::make_shared<PrepareRequest>();
  Command command{
      .name = "prepare",
      .summary = "Compile a file's elastic kernels into the cache, so that its first run need not",
      .options = {file_argument(request->input),
                  architecture_option(request->input,
                                      "this machine's, or else the highest that the code was built for"),
                  text_option("--kernel", "PATTERN", "Only the kernels that match, as in a rule", request->pattern),
                  number_option("--block", "Only for blocks of so many threads", request->block_threads, 1,
                                kMostThreads),
                  shared_option(request->shared_bytes), flag("--json", "Print JSON", request->as_json)},
      .examples = {{"elastic prepare ./app", "Fill the cache for this machine's GPUs."},
                   {"elastic prepare --arch H100 --cache-dir /opt/cache libsolver.so",
                    "The same while building an image, with no GPU."}},
      .action = [request] { return prepare_file(*request); }};
  add_setting_options(command.options, {"policy", "mode", "route", "block_threads", "cache_dir", "cache_mb"});
  return command;
}

}  // namespace elastic::cli
