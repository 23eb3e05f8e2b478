#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "commands/commands.h"
#include "commands/compare/comparison.h"
#include "commands/run/run_summary.h"
#include "mps/control.h"
#include "process/obstacles.h"
#include "process/preload.h"
#include "process/supervisor.h"
#include "support/energy.h"
#include "support/text.h"
#include "support/user_text.h"
#include "terminal/progress_bar.h"
#include "terminal/setting_options.h"

namespace elastic::cli {
namespace {

constexpr int kOutputDiffers = 3;
constexpr unsigned kFewestPairs = 2;
constexpr unsigned kMostPairs = 200;
constexpr std::size_t kKeptErrorBytes = 2048;

struct CompareRequest {
  std::vector<std::string> command;
  unsigned pairs = 5;
  bool as_json = false;
};

/// Every run must read the same. Only a file can be read again, and a pipe might never end.
class RepeatedInput {
 public:
  RepeatedInput() {
    struct stat status {};
    if (::fstat(STDIN_FILENO, &status) != 0) return;
    if (S_ISREG(status.st_mode)) start_ = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
    is_lost_ = S_ISFIFO(status.st_mode);
  }

  int rewound() const {
    return start_ >= 0 && ::lseek(STDIN_FILENO, start_, SEEK_SET) >= 0 ? STDIN_FILENO : nothing_.get();
  }
  bool is_lost() const { return is_lost_; }

 private:
  off_t start_ = -1;
  bool is_lost_ = false;
  FileDescriptor nothing_{::open("/dev/null", O_RDONLY | O_CLOEXEC)};
};

struct Side {
  const char* name;
  Variables variables;
  Series series;
  std::vector<Output> outputs;
};

class Experiment {
 public:
  Experiment(const CompareRequest& request, const std::string& preload)
      : request_(request),
        native_{"native", for_native_run(preload, mps::is_in_use())},
        elastic_{"elastic", for_preloaded_run(preload)} {}

  /// Stops at the first run that fails or is interrupted.
  void carry_out(const Options& settings) {
    if (input_.is_lost())
      fail(0, "stdin is a pipe, so the runs get no input; a file, as in `< FILE`, is given to each");
    bool goes_on = warm_up(settings);
    for (unsigned pair = 0; goes_on && pair < request_.pairs; ++pair) {
      // Each goes first in turn, so that neither always meets the warmer GPU.
      goes_on = pair % 2 == 0 ? measure(native_) && measure(elastic_) : measure(elastic_) && measure(native_);
    }
    bar_.clear();
  }

  int interruption() { return supervisor_.interruption(); }

  /// Returns the exit status.
  int conclude() {
    if (!failure_.empty()) {
      const int status = fail(kBadInput, failure_);
      for (const std::string_view line : split(errors_, "\r\n"))
        std::fprintf(stderr, "  %s\n", printable(line).c_str());
      return status;
    }
    const std::size_t pairs = std::min(native_.series.seconds.size(), elastic_.series.seconds.size());
    if (pairs < request_.pairs) fail(0, concat("interrupted after ", counted(pairs, "pair"), " of runs"));
    if (pairs < kFewestPairs) return kBadInput;
    for (Series* series : {&native_.series, &elastic_.series}) {
      if (series->joules.size() == series->seconds.size())
        series->joules.resize(pairs);
      else
        series->joules.clear();
      series->seconds.resize(pairs);
    }
    const Comparison comparison{native_.series, elastic_.series, compare_outputs(native_.outputs, elastic_.outputs),
                                summary_};
    const int status = print(request_.as_json ? as_json(comparison) : as_text(comparison, Terminal::of(stdout)));
    return status == 0 && comparison.output.sameness == Sameness::different ? kOutputDiffers : status;
  }

 private:
  /// Fills the caches of files, kernels and plans. Only this elastic run writes a report, which takes time.
  bool warm_up(const Options& settings) {
    const ReportWatch watch(settings);
    for (Side* side : {&native_, &elastic_}) {
      const auto duration = run(*side, side == &elastic_ ? watch.variables() : Variables(), " warm-up");
      if (!duration) return false;
      side->series.warm_up_seconds = duration->count();
    }
    const Reports reports = watch.collect();
    summary_ = summary_of(reports, request_.command.front());
    keep_gpus_of(reports);
    return true;
  }

  /// The machine's other GPUs would only add noise.
  void keep_gpus_of(const Reports& reports) {
    std::vector<std::string> used = gpus_;
    std::erase_if(used, [&](const std::string& uuid) {
      return std::ranges::none_of(reports.all, [&](const report_file::Report& report) {
        return std::ranges::count(report.gpus, uuid, &report_file::Gpu::parent_uuid) != 0;
      });
    });
    if (!used.empty()) gpus_ = used;
  }

  double joules() const {
    double total = 0;
    for (const std::string& uuid : gpus_) total += meter_.joules_of(uuid).value_or(0);
    return total;
  }

  bool measure(Side& side) {
    const double before = joules();
    const auto duration = run(side, {}, " run");
    if (!duration) return false;
    if (const double used = joules() - before; used > 0) side.series.joules.push_back(used);
    side.series.seconds.push_back(duration->count());
    return true;
  }

  std::optional<Seconds> run(Side& side, Variables variables, const char* kind) {
    if (interruption() != 0) return std::nullopt;
    const std::size_t total = 2 * (request_.pairs + 1);
    const std::size_t done = native_.outputs.size() + elastic_.outputs.size();
    const std::string time_left =
        done == 0 ? "" : concat(", about ", fixed(spent_.count() / done * (total - done), 0), " s left");
    bar_.show(done, total, concat(side.name, kind, time_left));

    variables.insert(side.variables.begin(), side.variables.end());
    Output output;
    errors_.clear();
    const auto keep_last_errors = [this](std::string_view bytes) {
      errors_ += bytes;
      errors_.erase(0, errors_.size() - std::min(errors_.size(), kKeptErrorBytes));
    };
    const Ending ending =
        supervisor_.run({request_.command, variables, input_.rewound(),
                         [&output](std::string_view bytes) { output.append(bytes); }, keep_last_errors});
    if (interruption() != 0) return std::nullopt;
    if (ending.status != 0) {
      failure_ = !ending.refusal.empty()
                     ? ending.refusal
                     : concat("the ", side.name, kind, " of ", request_.command.front(), ' ', ending.description());
      return std::nullopt;
    }
    output.finish();
    side.outputs.push_back(std::move(output));
    spent_ += ending.duration;
    return ending.duration;
  }

  const CompareRequest& request_;
  Supervisor supervisor_;  ///< Before NVML, whose threads must inherit the blocked signals.
  RepeatedInput input_;
  EnergyMeter meter_;
  std::vector<std::string> gpus_ = meter_.uuids();
  ProgressBar bar_;
  Side native_;
  Side elastic_;
  Seconds spent_{};
  std::vector<std::string> summary_;
  std::string failure_;
  std::string errors_;  ///< The end of the last run's stderr.
};

int compare(const CompareRequest& request) {
  const auto settings = current_settings();
  if (!settings) return fail(kBadInput, settings.error().message);
  const auto preload = elastic_preload();
  if (!preload) return fail(kBadInput, preload.error().message);
  if (const std::string cause = why_loader_refuses(request.command.front(), *preload); !cause.empty())
    return fail(kBadInput, concat("there is nothing to compare: ", cause));

  Experiment experiment(request, *preload);
  experiment.carry_out(*settings);
  const int status = experiment.conclude();
  if (const int signal = experiment.interruption(); signal != 0) die_by(signal);
  return status;
}

}  // namespace

Command compare_command() {
  const auto request = std::make_shared<CompareRequest>();
  Command command{.name = "compare",
                  .summary = "Run a program without and with the library in turn, and compare time, energy and output",
                  .options = {number_option("--runs", "Timed runs of each kind, after one to warm up; 5 by default",
                                            request->pairs, kFewestPairs, kMostPairs),
                              flag("--json", "Print JSON", request->as_json)},
                  .examples = {{"elastic compare -- ./app --frames 500",
                                "Does it help? The program must do a fixed amount of work."},
                               {"elastic compare --runs 20 -- ./solver < problem.txt",
                                "Narrow the interval. Each run reads the whole file."}},
                  .action = [request] { return compare(*request); },
                  .program = &request->command};
  add_setting_options(command.options);
  return command;
}

}  // namespace elastic::cli
