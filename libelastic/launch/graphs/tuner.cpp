#include "launch/graphs/tuner.h"

#include <algorithm>
#include <cmath>

#include "driver/graph_api.h"
#include "measure/tenant.h"
#include "plan/formula.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using measure::GpuTime;

constexpr std::uint64_t kReplaysBeforeTiming = 4;
constexpr GpuTime kShortestReplay{100};
constexpr GpuTime kWorthCompiling{20'000};

// The median leaves out the first lap, which uploads the rewritten graph.
constexpr std::size_t kLaps = 3;
constexpr std::size_t kThoroughLaps = 7;
constexpr GpuTime kCostOfNewLayout{200};

constexpr std::uint64_t kReplaysPerCheck = 256;
constexpr double kUnusualChange = 0.15;

/// Describes each branch by its node with the most threads.
plan::Contest contest_of(GraphCopy& graph_copy, const driver::Gpu& gpu) {
  const Branches& branches = graph_copy.branches();
  plan::Contest contest = measure::contest_on(gpu);
  contest.tenants.resize(branches.count);
  std::vector<double> most_threads(branches.count);
  for (std::size_t index = 0; index < branches.of_node.size(); ++index) {
    const std::optional<std::size_t> branch = branches.of_node[index];
    const KernelNode& node = graph_copy.nodes()[index];
    const registry::Shape shape = node.shape();
    const double threads = static_cast<double>(shape.grid.size()) * shape.threads();
    if (!branch || threads <= most_threads[*branch]) continue;
    most_threads[*branch] = threads;
    contest.tenants[*branch] = measure::tenant_for(*node.kernel, shape, node.kernel->forms()->find(Mode::loop));
  }
  return contest;
}

plan::StoredPlan sketch_of(GraphCopy& graph_copy, const driver::Gpu& gpu) {
  const Branches& branches = graph_copy.branches();
  plan::StoredPlan record{plan::StoredPlan::Kind::branches, gpu.name, gpu.sms,
                          std::vector<plan::TenantSketch>(branches.count)};
  for (std::size_t index = 0; index < branches.of_node.size(); ++index) {
    const KernelNode& node = graph_copy.nodes()[index];
    if (const std::optional<std::size_t> branch = branches.of_node[index]) {
      record.tenants[*branch].kernels.push_back(
          {node.kernel->name(), node.shape().grid.size(), node.shape().threads()});
    }
  }
  return record;
}

}  // namespace

Tuner::Tuner(std::shared_ptr<registry::Context> context, Policy policy, Preparer& preparer, measure::PlanStore& plans,
             Allowance& allowance)
    : context_(std::move(context)),
      policy_(policy),
      preparer_(preparer),
      plans_(plans),
      allowance_(allowance),
      stopwatch_(context_) {}

const std::optional<Layout>& Tuner::next(GraphCopy& graph_copy) {
  ++replays_;
  if (is_timing_) {
    const auto time = stopwatch_.read();
    is_timing_ = time && !*time;
    if (!time) enter(Stage::stopped);
    if (time && *time) accept(**time);
  }
  if (!is_timing_) advance(graph_copy);
  return wants_lap() ? timed_ : best_;
}

void Tuner::advance(GraphCopy& graph_copy) {
  switch (stage_) {
    case Stage::waiting:
      if (replays_ <= kReplaysBeforeTiming) break;
      enter(graph_copy.branches().count < 2 ? Stage::stopped : Stage::timing_native);
      break;
    case Stage::timing_native: start_timing(std::nullopt, kLaps); break;
    case Stage::preparing: prepare(graph_copy); break;
    case Stage::searching: search(); break;
    case Stage::settled:
      if (policy_ == Policy::automatic && (!usual_ || replays_ >= kReplaysPerCheck)) start_timing(best_, kThoroughLaps);
      break;
    case Stage::stopped: break;
  }
}

void Tuner::accept(GpuTime time) {
  time = std::max(time, GpuTime(1));
  if (stage_ == Stage::timing_native) {
    native_ = time;
    enter(time < kShortestReplay ? Stage::settled : Stage::preparing);
  } else if (stage_ == Stage::searching) {
    log::debug("a graph's branches at ", plan::describe(step_.trial), ": ", std::lround(time.count()), " us");
    const GpuTime loss = std::max(time - native_, GpuTime(0)) * (step_.thorough ? kThoroughLaps : kLaps);
    allowance_.spend(std::chrono::duration_cast<registry::Clock::duration>(loss + kCostOfNewLayout));
    // Branches end together, so each is as fast as the replay.
    const std::size_t count = contest_.tenants.size();
    trials_.push_back(
        {step_.trial, step_.thorough, plan::Progress(count, native_ / time / static_cast<double>(count))});
    step_ = plan::search(contest_, trials_);
    best_ = layout_of(step_.best);
  } else if (!usual_ && is_remembered_ && trials_.empty() && best_ && time > native_ && !plans_.is_frozen()) {
    log::debug("a graph's remembered plan no longer gains");
    begin_search();
  } else if (usual_ && std::abs(time / *usual_ - 1) > kUnusualChange) {
    log::debug("a graph's work has changed");
    best_.reset();
    usual_.reset();
    question_.reset();
    enter(Stage::timing_native);
  } else {
    usual_ = usual_.value_or(time);
    enter(Stage::settled);
  }
}

void Tuner::prepare(GraphCopy& graph_copy) {
  plan::Formula* formula = plan::formula_of(policy_);
  measure::PlanStore::Answer answer;
  if (formula == nullptr) {
    if (!question_) question_.emplace(sketch_of(graph_copy, context_->gpu));
    if (plans_.is_frozen() || !has_tried()) answer = plans_.recall(*question_);
    if (answer.is_pending) return;
  }
  const bool is_known_to_gain = answer.record && !plan::is_native(answer.record->plan());
  if (formula == nullptr && plans_.is_frozen() && !is_known_to_gain) return enter(Stage::stopped);
  if (!is_known_to_gain && native_ * replays_ < kWorthCompiling) return;
  bool are_prepared = true;
  for (std::size_t index = 0; index < graph_copy.nodes().size(); ++index) {
    const KernelNode& node = graph_copy.nodes()[index];
    if (!graph_copy.branches().of_node[index] || node.kernel->forms() != nullptr) continue;
    preparer_.request({node.kernel, node.shape()});
    are_prepared = false;
  }
  if (!are_prepared) return;
  contest_ = contest_of(graph_copy, context_->gpu);
  if (std::ranges::none_of(contest_.tenants, &plan::Tenant::can_be_elastic)) return enter(Stage::stopped);
  if (formula != nullptr) return settle(plan::plan_by(*formula, contest_));
  if (answer.record && answer.record->suits(contest_)) {
    is_remembered_ = true;
    return settle(answer.record->plan());
  }
  if (plans_.is_frozen()) return enter(Stage::stopped);
  begin_search();
}

void Tuner::begin_search() {
  best_.reset();
  trials_.clear();
  step_ = plan::search(contest_, trials_);
  enter(Stage::searching);
}

void Tuner::search() {
  if (!step_.trial.empty()) {
    if (allowance_.has_some()) start_timing(layout_of(step_.trial), step_.thorough ? kThoroughLaps : kLaps);
    return;
  }
  if (question_) {
    plan::StoredPlan record = question_->record;
    record.set_outcome(contest_, {plan::latest_of(trials_, step_.best)});
    plans_.remember(std::move(record));
  }
  settle(step_.best);
}

void Tuner::settle(const plan::Plan& plan) {
  log::info("plan for a graph's ", plan.size(), " branches: ", plan::describe(plan));
  best_ = layout_of(plan);
  enter(Stage::settled);
}

void Tuner::start_timing(const std::optional<Layout>& layout, std::size_t laps) {
  timed_ = layout;
  is_timing_ = static_cast<bool>(stopwatch_.reset(laps));
  if (!is_timing_) enter(Stage::stopped);
}

void Tuner::enter(Stage stage) {
  stage_ = stage;
  replays_ = 0;
  if (stage == Stage::stopped) best_.reset();
}

std::optional<Layout> Tuner::layout_of(const plan::Plan& plan) const {
  if (plan::is_native(plan)) return std::nullopt;
  const driver::RelaxedCapture relaxed;
  const driver::ContextScope scope(context_->handle);
  Layout layout{.by_branch = true};
  for (std::size_t branch = 0; branch < plan.size(); ++branch) {
    if (!plan[branch].elastic) continue;
    layout.lanes[branch] = {plan[branch], context_->workspace->constant_table(plan[branch].share)};
  }
  return layout;
}

}  // namespace elastic::launch
