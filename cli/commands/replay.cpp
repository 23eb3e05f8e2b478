#include <cmath>
#include <memory>

#include "commands/commands.h"
#include "plan/recording.h"
#include "support/encoding.h"
#include "support/files.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

struct ReplayRequest {
  std::string path;
  bool is_quiet = false;
};

int replay(const ReplayRequest& request) {
  const Result<std::string> bytes = read_whole_file(request.path, plan::kMostRecordingBytes);
  if (!bytes) return print(bytes);
  const Result<std::string> text = to_utf8(*bytes);
  if (!text) return print(Error{concat(request.path, ": ", text.error().message)});
  plan::Replay planners;
  std::optional<plan::Time> start;
  std::size_t number = 0;
  std::size_t turns = 0;
  std::string told;
  for (std::string_view rest = *text; !rest.empty();) {
    const std::size_t end = rest.find('\n');
    const std::string_view line = trimmed(rest.substr(0, end));
    rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
    ++number;
    if (line.empty()) continue;
    const Result<plan::Replay::Turn> turn = planners.decide(line);
    // A process that is killed may leave half a line.
    if (!turn && end == std::string_view::npos && turns > 0) break;
    if (!turn) return print(Error{printable(concat(request.path, ", line ", number, ": ", turn.error().message))});
    ++turns;
    start = start.value_or(turn->now);
    for (const plan::Explain& explanation : turn->explanations) {
      if (!request.is_quiet)
        told += concat(std::lround((turn->now - *start).count() / 1000), " ms: ", describe(explanation), '\n');
    }
    if (turn->difference.empty()) continue;
    print(told);
    return print(Error{printable(concat("the planner decides otherwise at line ", number, ": ", turn->difference))});
  }
  if (turns == 0)
    return print(Error{concat(request.path, " is empty. The planner records only while streams or branches compete")});
  return print(concat(told, "The planner decides all ", turns, " turns as they were recorded.\n"));
}

}  // namespace

Command replay_command() {
  const auto request = std::make_shared<ReplayRequest>();
  return {.name = "replay",
          .summary = "Decide a recorded run again, without a GPU, and show the first difference",
          .options = {required(text_option("FILE", "FILE", "What ELASTIC_RECORD wrote", request->path)),
                      flag("--quiet", "Leave out the trials and plans", request->is_quiet)},
          .examples = {{"ELASTIC_RECORD=run.jsonl elastic run ./app", "Record what the planner sees and decides."},
                       {"elastic replay run.jsonl", "See which plans it tried, and why it settled."}},
          .action = [request] { return replay(*request); }};
}

}  // namespace elastic::cli
