#include "runtime/runtime.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "driver/api.h"
#include "driver/deputy.h"
#include "runtime/client_end.h"
#include "support/log.h"
#include "support/user_text.h"

namespace elastic::runtime {
namespace {

constexpr std::chrono::seconds kLongestLastReport{10};
constexpr std::chrono::seconds kPatienceOutsideOurCode{30};

constinit std::atomic<bool> decided{false};
constinit std::atomic<bool> forked{false};

/// A signal is blocked while its handler runs.
bool may_be_in_signal_handler() {
  sigset_t blocked;
  if (::pthread_sigmask(SIG_BLOCK, nullptr, &blocked) != 0) return false;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    if (sigismember(&blocked, signal) == 1 && ::sigaction(signal, nullptr, &action) == 0 &&
        action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
      return true;
  }
  return false;
}

bool has_caps(const Options& options) {
  return std::ranges::any_of(options.rules, [](const Rule& rule) { return rule.cap.has_value(); });
}

/// One line for each kind of trouble. No setting of the log hides that a limit does not hold.
void tell_of_problems(const LoadedOptions& loaded, const Result<driver::Api>& api) {
  const auto tell = [](bool costs_limit, std::string_view topic, std::string_view problem) {
    if (!costs_limit) return log::warn_once(topic, concat(problem, "; kernels run native"));
    log::insist_once(topic, concat(problem, "; kernels run native, and a limit may not hold"));
  };
  std::vector<std::string> problems = loaded.problems;
  std::ranges::stable_partition(
      problems, [](const std::string& each) { return lower_case(each).find("_limit") != std::string::npos; });
  for (const std::string& problem : problems) tell(loaded.may_lack_limit, "options", problem);
  const bool has_limits = loaded.options.limits.are_any();
  if (!api) tell(has_limits, "driver", api.error().message);
  if (api && has_limits && !loaded.options.loading.is_interposed)
    log::insist_once("linked",
                     "the limits do not hold, as the program's calls go past the library: put it in LD_PRELOAD");
}

}  // namespace

Runtime::Runtime(Options options, int driver_version, const driver::MemoryApi& memory_api)
    : options_(std::move(options)),
      registry_(options_),
      drain_(registry_, gate_, options_.policy == Policy::fixed),
      preparer_(options_, driver_version, registry_, drain_),
      plans_(options_),
      planner_(options_, driver_version, registry_, drain_, preparer_, plans_),
      time_(options_.keeps_accounts() || has_caps(options_) ? std::make_unique<limits::TimeKeeper>(options_, registry_)
                                                            : nullptr),
      recorder_(options_, registry_, preparer_, time_.get()),
      latency_(
          options_, registry_, preparer_, [this](const auto& context) { recorder_.watch(context); },
          [this](const auto& context) { planner_.watch(context); }),
      dispatcher_(
          options_, registry_, gate_, preparer_, latency_,
          [this](const auto& context) {
            planner_.watch(context);
            recorder_.watch(context);
          },
          [this](const auto& context) { recorder_.time(context); }),
      graphs_(options_, registry_, gate_, preparer_, dispatcher_, [this](const auto& graph) { planner_.watch(graph); }),
      copies_(options_.schedules_all() ? std::size_t{options_.copy_mb} << 20 : 0, registry_, preparer_),
      requests_(registry_, gate_, preparer_, dispatcher_),
      memory_(options_.keeps_accounts() ? std::make_unique<limits::MemoryKeeper>(options_, registry_, memory_api)
                                        : nullptr) {}

bool Runtime::is_forked() { return forked; }

Runtime* Runtime::get() {
  if (decided.load(std::memory_order_acquire)) return existing();
  // Outside the once-only part: these take the loader's lock, which a thread that waits for that part may hold.
  const Result<driver::Api> api = driver::find_api();
  const driver::MemoryApi memory_api = driver::find_memory_api();
  const Loading loading = find_loading();
  static const bool created = [&] {
    LoadedOptions loaded = load_options();
    loaded.options.loading = loading;
    log::set_level(loaded.options.log);
    tell_of_problems(loaded, api);
    if (!api) return false;
    driver::use_api(*api);
    int driver_version = 0;
    driver::api().cuDriverGetVersion(&driver_version);
    log::info(loading.is_preloaded ? "active" : "linked", ", with the policy ", name_of(loaded.options.policy));
    stop_when_main_returns();
    pthread_atfork(nullptr, nullptr, [] {
      instance_ = nullptr;
      forked = true;
    });
    instance_ = new Runtime(std::move(loaded.options), driver_version, memory_api);
    instance_.load()->recorder_.start();
    if (loading.is_preloaded && driver::is_under_mps(0)) client_end::prepare(existing()->registry_, existing()->gate_);
    return std::atexit(stop_threads) == 0;
  }();
  static_cast<void>(created);
  decided = true;
  return existing();
}

void Runtime::at_the_end(void (*work)(), std::chrono::seconds patience) {
  Runtime* runtime = existing();
  if (runtime == nullptr || runtime->is_stuck_) return;
  if (!driver::is_inside() && may_be_in_signal_handler()) {
    // It may be on top of malloc. If it is no handler at all, the compiler must still have time to finish.
    patience = kPatienceOutsideOurCode;
  } else if (!driver::is_inside()) {
    const driver::Inside inside;
    return work();
  }
  // A signal handler has called exit() on top of code whose locks will never be given back.
  if (driver::deputy::run(work, patience)) return;
  runtime->is_stuck_ = true;
  if (!runtime->options_.report.empty()) Recorder::warn_of_incomplete_report();
}

void Runtime::stop_threads() {
  at_the_end([] { existing()->stop_each(); }, registry::kLongestHold);
}

void Runtime::stop_each() {
  dispatcher_.lift_queue_limit();
  planner_.stop();
  preparer_.stop();
  plans_.stop();
  recorder_.stop();
}

void Runtime::write_last_report() {
  at_the_end([] { existing()->recorder_.write_last_report(); }, kLongestLastReport);
}

// An atexit handler alone would run after those of nvJitLink and CUPTI, which are loaded later. exit() destroys its
// thread's thread_local objects before any of them.
void Runtime::stop_when_main_returns() {
  if (::syscall(SYS_gettid) != ::getpid()) return;
  struct AtExit {
    ~AtExit() {
      client_end::hold_if_ending();
      stop_threads();
    }
  };
  static thread_local const AtExit at_exit;
}

void Runtime::close_partitions(CUdevice device) {
  const std::shared_ptr<registry::Context> context = registry_.primary_context(device);
  if (context && context->is_furnished)
    context->workspace->partitions().close_all([&] { graphs_.leave_partitions(*context); });
}

}  // namespace elastic::runtime
