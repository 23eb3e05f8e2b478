#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <thread>

#include "commands/commands.h"
#include "support/files.h"
#include "support/options.h"
#include "support/process.h"
#include "support/text.h"
#include "views/json_views.h"
#include "views/prometheus.h"
#include "views/status_folder.h"
#include "views/tables.h"

namespace elastic::cli {
namespace {

using namespace views;

constexpr unsigned kLongestInterval = 3600;

struct TopRequest {
  bool once = false;
  bool as_json = false;
  bool as_prometheus = false;
  std::string output;
  unsigned interval_seconds = 0;  ///< 0 if none was given.

  bool wants_table() const { return !as_json && !as_prometheus; }
};

std::string render(const TopRequest& request, const Statuses& statuses, const std::string& folder,
                   const Terminal& terminal) {
  if (request.as_json) return top_json(statuses.processes);
  if (request.as_prometheus) return prometheus_text(statuses.processes);
  if (!statuses.processes.empty()) return top_table(statuses.processes, terminal);
  return terminal.paragraph(
      concat("No process shows its status in ", folder,
             ". One does once its streams compete, or if it has a report, a limit or ELASTIC_JOB."),
      0);
}

/// Draws over the last frame. Each frame leaves the terminal as it found it, so any signal may end the command.
std::string as_frame(std::string_view text) {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  const std::size_t rows = size.ws_row > 2 ? size.ws_row - 2 : SIZE_MAX;
  constexpr std::string_view kHomeWithoutWrapping = "\x1b[H\x1b[?7l";
  constexpr std::string_view kClearLine = "\x1b[K";
  constexpr std::string_view kClearBelowAndWrap = "\x1b[J\x1b[?7h";
  std::string frame(kHomeWithoutWrapping);
  for (std::size_t row = 0; row < rows && !text.empty(); ++row) {
    const std::string_view line = text.substr(0, text.find('\n') + 1);
    frame += concat(kClearLine, line);
    text.remove_prefix(line.size());
  }
  return concat(frame, kClearLine, text.empty() ? "" : "More lines follow: --once prints them all. ", "Ctrl-C quits.\n",
                kClearBelowAndWrap);
}

/// Status files name only the program. The kernel decides who may see the rest, which must reach no file of ours.
void add_arguments(Statuses& statuses) {
  for (report_file::Report& report : statuses.processes) {
    if (report.process->command.size() != 1) continue;
    if (auto command = command_of_process(report.process->pid); !command.empty())
      report.process->command = std::move(command);
  }
}

int show(const TopRequest& request, const std::string& folder, bool redraws) {
  Result<Statuses> statuses = read_status_folder(folder);
  if (!statuses) return fail(kBadInput, statuses.error().message);
  if (request.output.empty() && !request.as_prometheus) add_arguments(*statuses);
  const Terminal terminal = request.output.empty() ? Terminal::of(stdout) : Terminal{};
  std::string text = render(request, *statuses, folder, terminal);
  for (const std::string& problem : statuses->problems) {
    if (redraws) {
      text += terminal.paragraph(problem, 0, Colour::yellow);
    } else {
      fail(0, problem);
    }
  }
  if (request.output.empty()) return print(redraws ? as_frame(text) : text);
  const Result<> written = replace_file(request.output, text);
  return written ? 0 : fail(kBadInput, written.error().message);
}

int run_top(const TopRequest& request) {
  if (request.as_json && request.as_prometheus) return fail(kBadUsage, "--json excludes --prometheus");
  if (request.once && request.interval_seconds != 0) return fail(kBadUsage, "--once excludes --interval");
  const LoadedOptions loaded = load_options();
  for (const std::string& problem : loaded.problems) fail(0, problem);
  const bool redraws =
      !request.once && request.wants_table() && request.output.empty() && Terminal::of(stdout).is_interactive;
  while (true) {
    const int status = show(request, loaded.options.status_dir, redraws);
    if (status != 0 || (!redraws && request.interval_seconds == 0)) return status;
    std::this_thread::sleep_for(std::chrono::seconds(std::max(request.interval_seconds, 1U)));
  }
}

}  // namespace

Command top_command() {
  const auto request = std::make_shared<TopRequest>();
  return {
      .name = "top",
      .summary = "Show the usage, shares and progress of running processes",
      .options = {flag("--once", "Print one snapshot, even on a terminal", request->once),
                  flag("--json", "Print JSON", request->as_json),
                  flag("--prometheus", "Print Prometheus's text format", request->as_prometheus),
                  text_option("--output", "FILE", "Replace this file atomically, in place of printing",
                              request->output),
                  number_option("--interval", "Repeat every N seconds until interrupted; a terminal has 1",
                                request->interval_seconds, 1, kLongestInterval)},
      .examples = {{"elastic top", "Watch your processes' streams."},
                   {"elastic top --prometheus --interval 15 --output /var/lib/prometheus/node-exporter/elastic.prom",
                    "Feed the node exporter's textfile collector."}},
      .action = [request] { return run_top(*request); }};
}

}  // namespace elastic::cli
