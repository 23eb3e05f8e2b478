#include <algorithm>
#include <array>
#include <memory>

#include "commands/commands.h"
#include "commands/doctor/checks.h"
#include "commands/doctor/self_test.h"
#include "commands/doctor/workload.h"
#include "terminal/json_text.h"
#include "terminal/terminal.h"

namespace elastic::cli {
namespace {

using Status = Finding::Status;

struct DoctorRequest {
  bool skips_self_test = false;
  bool as_json = false;
};

Cell cell_of(Status status) {
  const std::array<Cell, 4> cells = {
      {{"ok", Colour::green}, {"warning", Colour::yellow}, {"failed", Colour::red}, {"skipped", Colour::faint}}};
  return cells.at(static_cast<std::size_t>(status));
}

bool has_failed(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, Status::failed, &Finding::status) != 0;
}

std::string as_json(const std::vector<Finding>& findings) {
  Json checks = Json::array();
  for (const Finding& finding : findings) {
    checks.push_back({{"check", finding.check},
                      {"status", cell_of(finding.status).text},
                      {"detail", finding.detail},
                      {"remedy", finding.remedy}});
  }
  return json_text({{"ok", !has_failed(findings)}, {"checks", std::move(checks)}});
}

std::string as_table(const std::vector<Finding>& findings) {
  Table table({"", "", ""});
  for (const Finding& finding : findings) {
    table.add_row({cell_of(finding.status), finding.check, finding.detail});
    if (!finding.remedy.empty()) table.add_note(finding.remedy);
  }
  return table.render(Terminal::of(stdout));
}

int doctor(const DoctorRequest& request) {
  std::vector<Finding> findings = check_installation();
  if (request.skips_self_test || has_failed(findings)) {
    findings.push_back(
        {"results", Status::skipped, request.skips_self_test ? "as asked" : "the self-test needs what has failed"});
  } else {
    std::ranges::move(run_self_test(), std::back_inserter(findings));
  }
  const int status = print(request.as_json ? as_json(findings) : as_table(findings));
  return has_failed(findings) ? kBadInput : status;
}

Command workload_command() {
  const auto warm_up = std::make_shared<unsigned>(1000);
  return {.name = "workload",
          .summary = "Run the self-test's two streams once, and print their launches a second",
          .options = {number_option("--warm-up-ms", "How long they compete before they are measured; 1000 by default",
                                    *warm_up, 0, 60'000)},
          .examples = {{"elastic run --log info -- elastic doctor workload", "See why the self-test fails."}},
          .action = [warm_up] { return print(run_workload(std::chrono::milliseconds(*warm_up)).text()); }};
}

}  // namespace

Command doctor_command() {
  const auto request = std::make_shared<DoctorRequest>();
  return {.name = "doctor",
          .summary = "Check the driver, the GPU, NVIDIA's libraries and the cache, then run a short self-test",
          .options = {flag("--no-self-test", "Run nothing on the GPU", request->skips_self_test),
                      flag("--json", "Print JSON", request->as_json)},
          .examples = {{"elastic doctor", "Is this machine ready, and if not, what is missing?"},
                       {"CUDA_VISIBLE_DEVICES=2 elastic doctor", "Run the self-test on another GPU than the first."}},
          .action = [request] { return doctor(*request); },
          .subcommands = {workload_command()}};
}

}  // namespace elastic::cli
