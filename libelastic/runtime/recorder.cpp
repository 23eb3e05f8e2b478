#include "runtime/recorder.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "driver/api.h"
#include "limits/account.h"
#include "measure/stopwatch.h"
#include "support/files.h"
#include "support/log.h"
#include "support/process.h"
#include "support/user_text.h"

namespace elastic::runtime {
namespace {

using namespace std::chrono_literals;
using registry::Clock;

constexpr auto kBetweenCollections = 25ms;
constexpr auto kBetweenStatuses = 500ms;
constexpr Clock::duration kBetweenReports = 2s;
constexpr auto kLongestEnd = 10s;

report::Process describe_process(const Options& options) {
  const auto pid = static_cast<std::uint64_t>(::getpid());
  return {.pid = pid,
          .start_ticks = start_ticks_of(pid).value_or(0),
          .rank = mpi_rank(),
          .command = own_command(),
          .is_preloaded = options.loading.is_preloaded,
          .run = environment("ELASTIC_RUN_ID"),
          .job = options.job.empty() ? schedulers_job() : options.job};
}

/// Other pods of the user read the status folder, and arguments may hold secrets. So may argv[0], in which some
/// programs write a title.
std::string program_name() { return std::string(file_name_of(reinterpret_cast<const char*>(::getauxval(AT_EXECFN)))); }

/// A report for a pipe that nobody reads any more must not change how the program ends.
class BrokenPipesIgnored {
 public:
  BrokenPipesIgnored() {
    sigemptyset(&only_);
    sigaddset(&only_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &only_, &before_);
  }
  BrokenPipesIgnored(const BrokenPipesIgnored&) = delete;
  BrokenPipesIgnored& operator=(const BrokenPipesIgnored&) = delete;
  ~BrokenPipesIgnored() {
    const timespec at_once{};
    sigtimedwait(&only_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t only_{};
  sigset_t before_{};
};

}  // namespace

Recorder::Recorder(const Options& options, registry::Registry& registry, launch::Preparer& preparer,
                   limits::TimeKeeper* time)
    : options_(options),
      registry_(registry),
      preparer_(preparer),
      time_(options.keeps_accounts() ? time : nullptr),
      thread_("elastic-record", [this] { return step(); }) {}

void Recorder::start() {
  if (!options_.report.empty() || options_.keeps_accounts()) thread_.wake();
}

void Recorder::watch(const std::shared_ptr<registry::Context>& context) {
  {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(watched_, context) == 0) watched_.push_back(context);
  }
  thread_.wake();
}

void Recorder::time(const std::shared_ptr<registry::Context>& context) {
  {
    const std::lock_guard lock(mutex_);
    timed_.push_back(context);
  }
  thread_.wake();
}

Recorder::Contexts Recorder::living(Contexts& contexts) {
  const std::lock_guard lock(mutex_);
  std::erase_if(contexts, [](const auto& context) { return !context->alive; });
  return contexts;
}

void Recorder::collect_laps() {
  if (time_ != nullptr) time_->catch_up();
  for (const std::shared_ptr<registry::Context>& context : living(timed_)) {
    if (!registry_.is_usable(*context)) continue;
    if (const driver::ContextScope scope(context->handle); scope) context->stopwatch->collect(registry_.journal());
  }
}

void Recorder::catch_up() {
  collect_laps();
  if (!options_.report.empty()) registry_.journal_streams();
}

driver::OwnThread::Duration Recorder::step() {
  const bool has_report = !options_.report.empty();
  if (process_.pid == 0) process_ = describe_process(options_);
  if (is_stopping_) {
    if (has_report && !has_last_figures_) take_last_figures();
    return driver::OwnThread::kUntilWoken;
  }
  if (has_report && !energy_) energy_.emplace();
  const bool is_timing = !living(timed_).empty();
  // So that the report can say why a kernel could not have been rewritten, even if it never competed.
  if (is_timing && options_.schedules_all()) preparer_.request_vetting();
  if (is_timing || time_ != nullptr) {
    const std::lock_guard lifetimes(registry_.lifetimes());
    collect_laps();
  }
  const bool is_active =
      has_report || options_.keeps_accounts() || std::ranges::any_of(living(watched_), [](const auto& context) {
        return context->watched || context->has_latency_work;
      });
  const Clock::time_point now = Clock::now();
  if (now - status_at_ >= kBetweenStatuses || !is_active) {
    status_at_ = now;
    write_status();
  }
  if (has_report && now >= next_report_at_ && can_be_replaced(options_.report)) {
    // The first come sooner, or a process that dies young would leave an earlier run's report.
    const auto age = std::chrono::duration_cast<Clock::duration>(registry_.journal().now());
    next_report_at_ = now + std::clamp<Clock::duration>(age, kBetweenStatuses, kBetweenReports);
    write_report(false);
  }
  if (!is_active) return driver::OwnThread::kUntilWoken;
  return is_timing ? Clock::duration(kBetweenCollections) : kBetweenStatuses;
}

report::Report Recorder::snapshot(bool is_whole) {
  report::Report report{.policy = name_of(options_.policy), .process = process_};
  report.process.seconds = std::chrono::duration<double>(registry_.journal().now()).count();
  registry_.journal_streams();
  registry_.journal().fill(report, is_whole);
  report.usage = limits::Account::usage_of_all();
  // After the timeline, so that they include all of its kernels.
  if (is_whole) report.kernels = registry_.tallies().summary();
  if (energy_ && !has_last_figures_) energy_->read(report.gpus);
  if (energy_) report.energy = energy_->last();
  return report;
}

/// It takes every lock that the last report will need.
void Recorder::take_last_figures() {
  const driver::RelaxedCapture relaxed;
  if (const auto paused = registry_.pause_own_threads()) collect_laps();
  static_cast<void>(snapshot(true));
  has_last_figures_ = true;
  last_figures_taken_.set_value();
}

void Recorder::write_report(bool has_ended) {
  report::Report report = snapshot(true);
  report.process.has_ended = has_ended;
  if (const auto written = replace_file(options_.report, report::to_json(report)); !written)
    log::warn_once("report", concat("no report was written: ", written.error().message));
}

void Recorder::write_status() {
  if (!status_path_) {
    const Result<std::string> folder = open_private_folder(options_.status_dir);
    if (!folder) log::info("`elastic top` will not see this process: ", folder.error().message);
    status_path_ = folder ? concat(*folder, '/', process_.pid, ".json") : "";
  }
  if (status_path_->empty()) return;
  report::Report status = snapshot(false);
  status.process.command = {program_name()};
  static_cast<void>(replace_private_file(*status_path_, report::to_json(status)));
}

void Recorder::warn_of_incomplete_report() {
  static constinit std::atomic<bool> has_warned{false};
  if (!has_warned.exchange(true))
    log::warn_in_handler("the report is incomplete: the process ended while the library was busy");
}

void Recorder::stop() {
  // A second exit() never returns to the first.
  if (is_writing_last_report_) warn_of_incomplete_report();
  if (is_stopping_.exchange(true)) return;
  const bool has_report = !options_.report.empty();
  if (has_report && thread_.wake() &&
      last_figures_taken_.get_future().wait_for(kLongestEnd) != std::future_status::ready) {
    return warn_of_incomplete_report();
  }
  if (!thread_.stop()) return;
  if (status_path_ && !status_path_->empty()) ::unlink(status_path_->c_str());
  if (has_report && !has_last_figures_) take_last_figures();
  has_stopped_ = true;
}

void Recorder::write_last_report() {
  stop();
  if (options_.report.empty()) return;
  if (!has_stopped_) return warn_of_incomplete_report();
  is_writing_last_report_ = true;
  if (process_.pid == 0) process_ = describe_process(options_);
  const BrokenPipesIgnored ignored;
  write_report(true);
  is_writing_last_report_ = false;
}

}  // namespace elastic::runtime
