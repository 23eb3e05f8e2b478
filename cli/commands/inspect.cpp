#include <algorithm>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "commands/commands.h"
#include "commands/doctor/self_test_ptx.h"
#include "commands/input/gpu_models.h"
#include "commands/input/kernels.h"
#include "measure/occupancy.h"
#include "prepare/variants.h"
#include "prepare/vouch.h"
#include "rewrite/families.h"
#include "support/files.h"
#include "support/kernel_names.h"
#include "support/remedy.h"
#include "support/text.h"
#include "terminal/json_text.h"
#include "terminal/setting_options.h"
#include "terminal/terminal.h"

namespace elastic::cli {
namespace {

constexpr unsigned kWarpThreads = 32;
constexpr std::size_t kShortestName = 40;

struct InspectRequest {
  Input input;
  unsigned block_threads = 256;
  unsigned shared_bytes = 0;
  bool assembles = false;
  bool as_json = false;
};

struct Fit {
  measure::Occupancy occupancy;
  double fraction = 0;  ///< Of an SM's threads.
};

struct Row {
  std::string name;
  std::uint32_t architecture;
  rewrite::Eligibility eligibility;
  std::optional<image::Usage> usage;
  std::optional<Fit> fit;
  bool is_patchable_elsewhere = false;
};

std::vector<std::string> modes_of(const rewrite::Eligibility& eligibility) {
  std::vector<std::string> modes;
  for (const Mode mode : kModes) {
    if (eligibility.allows(mode)) modes.emplace_back(name_of(mode));
  }
  return modes;
}

std::string remedy_of(const Row& row) {
  const rewrite::Eligibility& eligibility = row.eligibility;
  const Reason reason =
      eligibility.against_slice != Reason::none ? eligibility.against_slice : eligibility.against_loop;
  const std::string remedy = remedy_for(reason, row.architecture, eligibility.allows(Mode::partition));
  return reason == Reason::no_ptx && row.is_patchable_elsewhere ? remedy + " For sm_90 it can be patched: see --arch."
                                                                : remedy;
}

std::optional<Fit> fit_of(const Kernel& kernel, const InspectRequest& request) {
  const auto gpu = gpu_of(kernel.architecture);
  if (!gpu || !kernel.usage) return std::nullopt;
  const measure::Occupancy occupancy =
      measure::occupancy_of(*gpu, {kernel.usage->registers, kernel.usage->static_shared_bytes},
                            {request.block_threads, request.shared_bytes});
  const unsigned threads = (request.block_threads + kWarpThreads - 1) / kWarpThreads * kWarpThreads;
  return Fit{occupancy, static_cast<double>(occupancy.blocks_per_sm * threads) / gpu->threads_per_sm};
}

/// As the library would find it, under the same settings.
rewrite::Eligibility eligibility_of(const Kernel& kernel, const std::string& library, const InspectRequest& request,
                                    const Options& settings) {
  rewrite::Eligibility eligibility =
      prepare::vouched(settings, kernel.source.analyse(kernel.name), kernel.name, library);
  eligibility.route = settle_route(settings, kernel.source, {kernel.name, eligibility, {request.block_threads}}).route;
  const std::optional<Mode> only = mode_asked_for(settings, kernel.name);
  if (!only) return eligibility;
  if (*only != Mode::loop && eligibility.allows(Mode::loop)) eligibility.against_loop = Reason::rule;
  if (*only != Mode::slice && eligibility.allows(Mode::slice)) eligibility.against_slice = Reason::rule;
  if (*only != Mode::partition) eligibility.confinable = rewrite::Confinable::never;
  return eligibility;
}

// Several images may hold a kernel, as they do a template's. The first with the most modes speaks for it.
Result<std::vector<Row>> judge_kernels(const InspectRequest& request) {
  prepare::Compiler assembler({});
  if (request.assembles) {
    const auto tried = assembler.compile(kSelfTestPtx, {}, request.input.architecture.value_or(kOldestArchitecture));
    if (!tried) return tried.error();
  }
  const Result<Options> settings = current_settings();
  if (!settings) return settings.error();
  std::vector<Row> rows;
  std::unordered_map<std::string, std::size_t> positions;
  const std::string library(file_name_of(real_path(request.input.path)));
  const auto judge = [&](const Kernel& kernel) {
    Row row{kernel.name,
            kernel.architecture,
            eligibility_of(kernel, library, request, *settings),
            kernel.usage,
            fit_of(kernel, request),
            std::ranges::any_of(kernel.image.loaded.entries, [&](const image::Entry& code) {
              return !code.is_ptx && code.architecture != kernel.architecture && image::is_patchable(code.architecture);
            })};
    const auto [position, is_new] = positions.emplace(kernel.name, rows.size());
    if (is_new) {
      rows.push_back(std::move(row));
    } else if (Row& earlier = rows[position->second];
               modes_of(row.eligibility).size() > modes_of(earlier.eligibility).size()) {
      earlier = std::move(row);
    }
    return Next::go_on;
  };
  const Result<> read = for_each_kernel({request.input.path, request.input.architecture, settings->route}, judge,
                                        request.assembles ? &assembler : nullptr);
  if (!read) return read.error();
  return rows;
}

Json describe(const Fit& fit, const InspectRequest& request) {
  return {{"block_threads", request.block_threads},
          {"blocks_per_sm", fit.occupancy.blocks_per_sm},
          {"fraction", fit.fraction},
          {"limited_by", fit.occupancy.limited_by}};
}

std::string as_json(const std::vector<Row>& rows, const InspectRequest& request) {
  Json kernels = Json::array();
  for (const Row& row : rows) {
    kernels.push_back({{"name", row.name},
                       {"modes", modes_of(row.eligibility)},
                       {"route", route_in_json(row.eligibility.route_taken())},
                       {"reason", rewrite::explain(row.eligibility)},
                       {"architecture", concat("sm_", row.architecture)},
                       {"resizable_blocks", row.eligibility.resizable_blocks},
                       {"signature", names_of(row.name).signature},
                       {"remedy", remedy_of(row)},
                       {"registers", row.usage ? Json(row.usage->registers) : Json()},
                       {"static_shared_bytes", row.usage ? Json(row.usage->static_shared_bytes) : Json()},
                       {"occupancy", row.fit ? describe(*row.fit, request) : Json()}});
  }
  return json_text({{"kernels", std::move(kernels)}});
}

Cell modes_cell(const rewrite::Eligibility& eligibility) {
  std::string modes;
  for (const std::string& mode : modes_of(eligibility)) modes += concat(modes.empty() ? "" : ", ", mode);
  if (modes.empty()) return {"none", Colour::red};
  return {modes, eligibility.allows(Mode::loop) ? Colour::green : Colour::yellow};
}

Cell occupancy_cell(const std::optional<Fit>& fit) {
  if (!fit) return "-";
  if (fit->occupancy.blocks_per_sm == 0) return {"does not fit", Colour::red};
  std::string limit(fit->occupancy.limited_by);
  std::ranges::replace(limit, '_', ' ');
  return concat(fixed(100 * fit->fraction, 0), '%', fit->fraction < 1 ? concat(" (", limit, ')') : "");
}

// A library's thousands of kernels share a few remedies, so each comes once.
std::string advice_on(const std::vector<Row>& rows, const Terminal& terminal) {
  std::map<std::string, std::vector<const Row*>> by_remedy;
  for (const Row& row : rows) {
    if (std::string remedy = remedy_of(row); !remedy.empty()) by_remedy[std::move(remedy)].push_back(&row);
  }
  std::string text;
  for (const auto& [remedy, those] : by_remedy) {
    const std::string others = those.size() == 1 ? "" : " and " + counted(those.size() - 1, "other kernel");
    text += terminal.paragraph(
        concat(shortened(names_of(those.front()->name).full, kShortestName), others, ": ", remedy), 2);
  }
  return text.empty() ? "" : concat('\n', terminal.paint(Colour::bold, "What to change"), '\n', text);
}

std::string_view why_none_in(const Input& input) {
  if (!rewrite::loads_privately(file_name_of(real_path(input.path)))) return "";
  return " that can be read. cuFFT packs its own in a private format, and loads them by private calls. They are never "
         "rewritten, but can have a partition of the SMs.";
}

std::string as_table(const std::vector<Row>& rows, const InspectRequest& request) {
  if (rows.empty()) return concat(printable(request.input.path), " holds no kernels", why_none_in(request.input), '\n');
  const Terminal terminal = Terminal::of(stdout);
  Table table({"ARCH", "MODES", "ROUTE", ">REGS", ">SHARED", "OCCUPANCY", "KERNEL"});
  for (const Row& row : rows) {
    // A template's name can be pages long.
    const std::string name = names_of(row.name).signature;
    table.add_row({concat("sm_", row.architecture), modes_cell(row.eligibility),
                   std::string(words_for(row.eligibility.route_taken())),
                   row.usage ? concat(row.usage->registers) : "-",
                   row.usage ? concat(row.usage->static_shared_bytes) : "-", occupancy_cell(row.fit),
                   terminal.columns == 0 ? name : shortened(name, std::max(terminal.columns, kShortestName))});
    if (std::string reason = rewrite::explain(row.eligibility); !reason.empty()) table.add_note(std::move(reason));
  }
  const auto is_rewritable = [](const Row& row) { return row.eligibility.is_rewritable(); };
  std::string totals =
      concat(std::ranges::count_if(rows, is_rewritable), " of ", counted(rows.size(), "kernel"),
             " can be rewritten. Occupancy is for blocks of ", counted(request.block_threads, "thread"), '.');
  if (!request.assembles &&
      std::ranges::any_of(rows, [&](const Row& row) { return !row.usage && is_rewritable(row); })) {
    totals += " --assemble gives the figures of kernels that come as PTX alone.";
  }
  return concat(table.render(terminal), '\n', terminal.paragraph(totals, 0), advice_on(rows, terminal));
}

Result<std::string> inspect(const InspectRequest& request) {
  const auto rows = judge_kernels(request);
  if (!rows) return rows.error();
  return request.as_json ? as_json(*rows, request) : as_table(*rows, request);
}

}  // namespace

Command inspect_command() {
  const auto request = std::make_shared<InspectRequest>();
  return {
      .name = "inspect",
      .summary = "List a file's kernels: their modes, registers and occupancy, and what to change",
      .options = {file_argument(request->input), architecture_option(request->input),
                  number_option("--block", "Threads in a block, for the occupancy; 256 by default",
                                request->block_threads, 1, 1024),
                  shared_option(request->shared_bytes),
                  flag("--assemble", "Compile PTX that has no machine code, to learn its registers; needs nvJitLink",
                       request->assembles),
                  flag("--json", "Print JSON", request->as_json)},
      .examples = {{"elastic inspect ./app", "Which kernels can be rewritten, and what keeps the others from it?"},
                   {"elastic inspect --arch A100 --block 128 ./app", "The same for another GPU and block size."}},
      .action = [request] { return print(inspect(*request)); }};
}

}  // namespace elastic::cli
