#include "schedule/graph_profile.h"

#include <algorithm>
#include <utility>

#include "measure/profile.h"

namespace elastic::schedule {
namespace {

using launch::BranchShares;
using measure::GpuTime;
using Attention = plan::Measure::Attention;

constexpr std::size_t kLapsToSurvey = 3;
constexpr GpuTime kShortestReplay{100};
// Of replays. Until then, only a stored plan is worth compiling for.
constexpr GpuTime kWorthCompiling{20'000};
// What is queued under a plan on trial before any result is in: about two short trials.
constexpr GpuTime kWorkOnTrial{10'000};
constexpr std::uint32_t kFewestLaps = 8;
constexpr std::uint32_t kReplaysPerCheck = 32;

}  // namespace

GraphProfile::GraphProfile(const std::shared_ptr<BranchShares>& graph) : graph_(graph) {
  for (const std::vector<BranchShares::Node>& nodes : graph->nodes()) {
    plan::Tenant& branch = branches_.emplace_back();
    branch.id = {0, graph->id(), static_cast<std::uint32_t>(branches_.size())};
    branch.has_work = true;
    plan::TenantSketch& sketch = sketches_.emplace_back();
    for (const auto& [kernel, shape] : nodes)
      sketch.kernels.push_back({kernel->name(), shape.grid.size(), shape.threads()});
  }
}

void GraphProfile::report(registry::Clock::time_point now, bool is_frozen, std::vector<plan::Tenant>& tenants) {
  const std::shared_ptr<BranchShares> graph = is_replayed_ ? graph_.lock() : nullptr;
  if (!graph) return;
  const std::vector<BranchShares::Lap> laps = graph->collect();
  if (std::exchange(replays_, graph->replays()) == replays_ && laps.empty()) {
    if (now - replayed_at_ >= registry::kAloneAfter) graph->is_followed = is_replayed_ = false;
    return;
  }
  replayed_at_ = now;
  for (const BranchShares::Lap& lap : laps) {
    survey(*graph, lap);
    clock_ += lap.time * lap.replays;
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      branches_[i].launches += lap.replays;
      branches_[i].finished.push_back({clock_,
                                       branches_[i].profile.step * lap.replays,
                                       {},
                                       lap.assignments[i],
                                       lap.assignments == setting_.wanted && lap.replays == setting_.replays_per_lap,
                                       lap.replays});
    }
  }
  for (plan::Tenant& branch : branches_) {
    branch.is_frozen = is_frozen;
    const GpuTime replayed = branch.profile.step * branches_.size() * (replays_ - replays_before_survey_);
    branch.profile.is_complete =
        branch.profile.serial != 0 && (replayed >= kWorthCompiling || !branch.profile.has_long_kernels);
    tenants.push_back(branch);
    branch.finished.clear();
  }
}

void GraphProfile::survey(const BranchShares& graph, const BranchShares::Lap& lap) {
  if (branches_.front().profile.serial != 0 || !std::ranges::all_of(lap.assignments, &plan::Assignment::is_native))
    return;
  native_laps_.push_back(lap.time);
  if (native_laps_.size() < kLapsToSurvey) return;
  std::ranges::sort(native_laps_);
  const GpuTime replay = native_laps_[kLapsToSurvey / 2];
  native_laps_.clear();
  replays_before_survey_ = graph.replays();
  ++surveys_;
  for (plan::Tenant& branch : branches_)
    branch.profile = {
        .serial = surveys_, .step = replay / branches_.size(), .has_long_kernels = replay >= kShortestReplay};
}

void GraphProfile::follow(std::span<const plan::Command> commands, launch::Preparer& preparer) {
  const std::shared_ptr<BranchShares> graph = graph_.lock();
  if (!graph) return;
  const plan::Command& first = commands.front();
  const plan::Profile& profile = branches_.front().profile;
  if (first.measure.stale == profile.serial) {
    for (plan::Tenant& branch : branches_) branch.profile = {};
  }
  if (first.prepare.serial != 0 && first.prepare.serial != profile.prepared)
    prepare(*graph, first.prepare.serial, preparer);
  if (first.stage >= plan::Stage::searching && profile.prepared != 0) graph->was_planned = true;

  const bool is_urgent = first.is_trial || profile.serial == 0;
  const double laps = profile.serial == 0 ? 0 : kWorkOnTrial / (profile.step * branches_.size());
  setting_ = {.replays_per_lap = is_urgent && first.measure.attention != Attention::none ? 1 : kReplaysPerCheck,
              .most_laps = static_cast<std::uint32_t>(std::clamp<double>(laps, kFewestLaps, BranchShares::kMostLaps))};
  for (std::size_t i = 0; i < commands.size(); ++i) {
    setting_.wanted[i] = commands[i].assignment;
    setting_.best[i] = commands[i].best;
  }
  graph->set(setting_);
  wake_after_ = first.wake_after();
}

/// A branch is described by its node with the most threads. A node can only loop.
void GraphProfile::prepare(const BranchShares& graph, std::uint32_t serial, launch::Preparer& preparer) {
  bool is_ready = true;
  for (const std::vector<BranchShares::Node>& nodes : graph.nodes()) {
    for (const auto& [kernel, shape] : nodes) {
      preparer.request({kernel, shape});
      is_ready = is_ready && kernel->forms() != nullptr;
    }
  }
  for (std::size_t i = 0; is_ready && i < branches_.size(); ++i) {
    const auto& [kernel, shape] = *std::ranges::max_element(graph.nodes()[i], {}, [](const BranchShares::Node& node) {
      return static_cast<double>(node.shape.grid.size()) * node.shape.threads();
    });
    const registry::Form* form = kernel->forms()->find(Mode::loop);
    plan::Profile& profile = branches_[i].profile;
    measure::describe_launch(profile, *kernel, shape, form);
    profile.offers = {form != nullptr ? measure::offer_of_forms(Mode::loop, *kernel, shape) : plan::Offer()};
    profile.prepared = serial;
  }
}

}  // namespace elastic::schedule
