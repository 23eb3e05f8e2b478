#include <memory>

#include "commands/commands.h"
#include "commands/run/report_watch.h"
#include "commands/run/run_summary.h"
#include "mps/client.h"
#include "mps/control.h"
#include "process/obstacles.h"
#include "process/preload.h"
#include "process/supervisor.h"
#include "support/text.h"
#include "terminal/setting_options.h"
#include "terminal/terminal.h"

namespace elastic::cli {
namespace {

struct RunRequest {
  std::vector<std::string> command;
  bool is_quiet = false;
  bool shares_gpu = false;
};

void print_summary(const std::vector<std::string>& lines) {
  // The program's status must come through even if nobody reads stderr any more.
  ::signal(SIGPIPE, SIG_IGN);
  const Terminal terminal = Terminal::of(stderr);
  for (const std::string& line : lines) {
    std::fprintf(stderr, "%s %s\n", terminal.paint(Colour::bold, "elastic:").c_str(),
                 terminal.paint(Colour::plain, line).c_str());
  }
}

Ending run_and_sum_up(Invocation invocation, const Options& settings) {
  Supervisor supervisor;
  const ReportWatch watch(settings);
  invocation.variables.insert(watch.variables().begin(), watch.variables().end());
  Ending ending = supervisor.run(invocation);
  if (ending.refusal.empty()) print_summary(summary_of(watch.collect(), invocation.command.front()));
  return ending;
}

int run(const RunRequest& request) {
  const auto settings = current_settings();
  if (!settings) return fail(kBadInput, settings.error().message);
  const auto preload = elastic_preload();
  if (!preload) return fail(kBadInput, preload.error().message);

  const auto admission = request.shares_gpu ? mps::join(settings->status_dir) : mps::Admission{};
  if (!admission) return fail(kBadInput, admission.error().message);

  const std::string obstacle = why_loader_refuses(request.command.front(), *preload);
  if (!obstacle.empty()) fail(0, concat("not active: ", obstacle, "; it and its children run without the library"));

  Invocation invocation{request.command, for_preloaded_run(obstacle.empty() ? *preload : native_preload())};
  if (request.shares_gpu) invocation.variables[mps::kPipeVariable] = admission->pipe_folder;
  const bool has_no_summary = request.is_quiet || !obstacle.empty();
  const Ending ending = has_no_summary ? replace_process(invocation) : run_and_sum_up(invocation, *settings);
  if (ending.signal != 0) die_by(ending.signal);
  return ending.refusal.empty() ? ending.status : fail(ending.status, ending.refusal);
}

}  // namespace

Command run_command() {
  const auto request = std::make_shared<RunRequest>();
  Command command{
      .name = "run",
      .summary = "Run a program with the library, and say what it did",
      .options = {flag("--quiet", "Print no summary, and become the program instead of starting it", request->is_quiet),
                  flag("--share",
                       "Share the GPU with other processes: join NVIDIA's MPS, or start it for as long as needed",
                       request->shares_gpu)},
      .examples = {{"elastic run -- ./app --frames 500", "Was the library active, and what did it do?"},
                   {"elastic run --report app.json -- python train.py", "Keep the details for `elastic report`."},
                   {"elastic run --share -- ./train & elastic run --share -- ./serve", "Two programs share the GPU."},
                   {"elastic run --policy fixed -- ./tests",
                    "Rewrite every kernel that can be, to check the results."}},
      .action = [request] { return run(*request); },
      .program = &request->command};
  add_setting_options(command.options);
  return command;
}

}  // namespace elastic::cli
