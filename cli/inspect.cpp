#include <memory>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <vector>

#include "commands.h"
#include "kernels.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

struct InspectRequest {
  Input input;
  bool as_json = false;
};

struct Row {
  std::string name;
  std::uint32_t architecture;
  rewrite::Verdict verdict;
};

std::vector<std::string> modes_of(const rewrite::Verdict& verdict) {
  std::vector<std::string> modes;
  for (const Mode mode : kModes) {
    if (verdict.allows(mode)) modes.emplace_back(name_of(mode));
  }
  return modes;
}

// Several images may hold a kernel, as they do a template's. The first with the most modes speaks for it.
Result<std::vector<Row>> judge_kernels(const Input& input) {
  std::vector<Row> rows;
  std::unordered_map<std::string, std::size_t> positions;
  const Result<> read = for_each_kernel(input, [&](const Kernel& kernel) {
    Row row{kernel.name, kernel.architecture, kernel.source.judge(kernel.name)};
    const auto [position, is_new] = positions.emplace(kernel.name, rows.size());
    if (is_new) {
      rows.push_back(std::move(row));
    } else if (Row& earlier = rows[position->second]; modes_of(row.verdict).size() > modes_of(earlier.verdict).size()) {
      earlier = std::move(row);
    }
    return Next::go_on;
  });
  if (!read) return read.error();
  return rows;
}

std::string as_json(const std::vector<Row>& rows) {
  using Json = nlohmann::ordered_json;
  Json kernels = Json::array();
  for (const Row& row : rows) {
    kernels.push_back({{"name", row.name},
                       {"modes", modes_of(row.verdict)},
                       {"reason", rewrite::explain(row.verdict)},
                       {"architecture", concat("sm_", row.architecture)},
                       {"resizable_blocks", row.verdict.resizable_blocks}});
  }
  // Names in machine code are any bytes, and JSON must be UTF-8.
  return Json{{"kernels", std::move(kernels)}}.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

// Mangled names can be pages long, so they come last and the reason gets a line of its own.
std::string as_table(const std::vector<Row>& rows) {
  constexpr std::size_t kArchitectureWidth = 8;
  constexpr std::size_t kModesWidth = 24;
  const auto line = [&](std::string architecture, std::string modes, std::string_view last) {
    architecture.resize(std::max(kArchitectureWidth, architecture.size() + 1), ' ');
    modes.resize(kModesWidth, ' ');
    return concat(architecture, modes, last, '\n');
  };
  std::string table = line("ARCH", "MODES", "KERNEL");
  for (const Row& row : rows) {
    std::string modes;
    for (const std::string& mode : modes_of(row.verdict)) modes += concat(modes.empty() ? "" : ", ", mode);
    table += line(concat("sm_", row.architecture), modes.empty() ? "none" : modes, printable(row.name));
    if (const std::string reason = rewrite::explain(row.verdict); !reason.empty()) table += line("", "", "  " + reason);
  }
  return table;
}

Result<std::string> run_inspect(const InspectRequest& request) {
  const auto rows = judge_kernels(request.input);
  if (!rows) return rows.error();
  return request.as_json ? as_json(*rows) : as_table(*rows);
}

}  // namespace

Command inspect_command() {
  const auto request = std::make_shared<InspectRequest>();
  return {.name = "inspect",
          .summary = "List a file's kernels, the modes that each can take, and why not",
          .options = {file_argument(request->input), architecture_option(request->input),
                      flag("--json", "Print JSON", request->as_json)},
          .examples = {{"elastic inspect ./app", "Which kernels can be rewritten?"}},
          .action = [request] { return print(run_inspect(*request)); }};
}

}  // namespace elastic::cli
