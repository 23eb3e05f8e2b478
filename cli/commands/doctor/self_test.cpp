#include "commands/doctor/self_test.h"

#include "commands/doctor/workload.h"
#include "commands/run/run_summary.h"
#include "mps/control.h"
#include "process/preload.h"
#include "process/supervisor.h"
#include "support/text.h"
#include "support/user_text.h"
#include "terminal/progress_bar.h"

namespace elastic::cli {
namespace {

using Status = Finding::Status;

constexpr Seconds kPatience{60};
// Longer than the library takes to end a client of MPS cleanly.
constexpr Seconds kTimeToEnd{12};
constexpr unsigned kTimeToPlanMilliseconds = 900;
constexpr double kClearGain = 1.15;
constexpr std::size_t kRuns = 3;

struct Trial {
  WorkloadResult result;
  std::uint64_t launches = 0;
  std::uint64_t elastic_launches = 0;
  std::string messages;  ///< Its stderr.
};

std::string last_line_of(const std::string& text) {
  const std::vector<std::string_view> lines = split(text, "\n");
  return lines.empty() ? "" : concat(": ", lines.back());
}

class SelfTest {
 public:
  std::vector<Finding> findings() {
    const auto native = run("", 0);
    if (!native)
      return {{"results", Status::failed, native.error().message,
               "CUDA fails without libelastic too. See whether the GPU has 1 GiB free, and what nvidia-smi says."}};
    const auto rewritten = run("fixed", 0);
    Finding results = judge_results(*native, rewritten);
    if (results.status != Status::ok) return {results};
    return {results, judge_gain(*native, run("auto", kTimeToPlanMilliseconds))};
  }

  int interruption() { return supervisor_.interruption(); }

 private:
  /// Natively, if there is no policy.
  Result<Trial> run(const std::string& policy, unsigned warm_up_milliseconds) {
    if (interruption() != 0) return Error{"it was interrupted"};
    bar_.show(runs_++, kRuns, "self-test");
    const auto preload = elastic_preload();
    if (!preload) return preload.error();
    const ReportWatch watch({});
    Variables variables = policy.empty() ? for_native_run(*preload, mps::is_in_use()) : watch.variables();
    variables.insert({{"LD_PRELOAD", *preload}, {"ELASTIC_POLICY", policy}, {"ELASTIC_CACHE_DIR", cache_.path()}});
    variables.merge(without_settings());

    Trial trial;
    std::string output;
    const Ending ending =
        supervisor_.run({.command = {own_path(), "doctor", "workload", "--warm-up-ms", concat(warm_up_milliseconds)},
                         .variables = variables,
                         .on_output = [&](std::string_view bytes) { output += bytes; },
                         .on_errors = [&](std::string_view bytes) { trial.messages += bytes; },
                         .limit = kPatience,
                         .time_to_end = kTimeToEnd});
    const auto result = WorkloadResult::from_text(output);
    if (ending.status != 0 || !result) {
      return Error{concat(policy.empty() ? "the native run " : "the run with the library ", ending.description(),
                          last_line_of(trial.messages))};
    }
    const auto launches = launches_in(watch.collect());
    return Trial{*result, launches.total(), launches.elastic(), trial.messages};
  }

  static std::string how_to_repeat(std::string_view policy) {
    return concat("For the details: elastic run --policy ", policy, " --log info -- elastic doctor workload");
  }

  static std::optional<Finding> fault_in(const char* check, std::string_view policy, const Trial& native,
                                         const Result<Trial>& trial) {
    if (!trial) return Finding{check, Status::failed, trial.error().message, how_to_repeat(policy)};
    if (trial->result.checksum == native.result.checksum) return std::nullopt;
    return Finding{check, Status::failed, "the results differ from native ones",
                   "Do not use libelastic on this machine, and report it. " + how_to_repeat(policy)};
  }

  static Finding judge_results(const Trial& native, const Result<Trial>& rewritten) {
    if (auto fault = fault_in("results", "fixed", native, rewritten)) return *fault;
    if (rewritten->elastic_launches == 0) {
      return {"results", Status::failed, "no launch was rewritten" + last_line_of(rewritten->messages),
              how_to_repeat("fixed")};
    }
    return {"results", Status::ok,
            concat("the same as native, with ", rewritten->elastic_launches, " of ", rewritten->launches,
                   " launches rewritten")};
  }

  static Finding judge_gain(const Trial& native, const Result<Trial>& planned) {
    if (auto fault = fault_in("sharing", "auto", native, planned)) return *fault;
    const auto throughput_of = [&](const Trial& trial) {
      return trial.result.together[0] / native.result.alone[0] + trial.result.together[1] / native.result.alone[1];
    };
    const double gain = throughput_of(*planned) / throughput_of(native);
    const std::string detail = concat("two streams had ", fixed(gain, 2), " times their native throughput");
    if (gain >= kClearGain) return {"sharing", Status::ok, detail};
    return {"sharing", Status::warning, detail,
            "Try again when nothing else uses the GPU or the CPUs. " + how_to_repeat("auto")};
  }

  Supervisor supervisor_;
  TemporaryFolder cache_;
  ProgressBar bar_;
  std::size_t runs_ = 0;
};

}  // namespace

std::vector<Finding> run_self_test() {
  std::optional<SelfTest> test(std::in_place);
  std::vector<Finding> findings = test->findings();
  const int signal = test->interruption();
  test.reset();
  if (signal != 0) die_by(signal);
  return findings;
}

}  // namespace elastic::cli
