#include "schedule/context_monitor.h"

#include <algorithm>

#include "driver/api.h"
#include "measure/occupancy.h"
#include "support/log.h"

namespace elastic::schedule {

using plan::Scope;
using registry::Clock;

ContextMonitor::ContextMonitor(std::shared_ptr<registry::Context> context, const Services& services)
    : context_(std::move(context)),
      services_(services),
      sm_(measure::resources_of_sm(context_->gpu)),
      peer_link_(context_, services),
      streams_(context_, services, peer_link_) {}

void ContextMonitor::watch(const std::shared_ptr<launch::BranchShares>& graph) {
  graphs_.try_emplace(graph->id(), graph).first->second.wake(Clock::now());
}

std::optional<plan::Duration> ContextMonitor::take_turn() {
  const Clock::time_point now = Clock::now();
  if (!services_.registry.is_usable(*context_)) {
    streams_.clear_assignments();
    context_->holding = registry::Holding::none;
    unusable_since_ = unusable_since_.value_or(now);
    if (now - *unusable_since_ >= registry::kAloneAfter && !std::exchange(has_told_of_capture_, true)) {
      log::info("streams run native until a stream capture has ended");
      services_.registry.journal().note_decision({}, "paused", "a stream capture has been open for over a second");
    }
    return plan::kTurn;
  }
  unusable_since_.reset();
  has_told_of_capture_ = false;
  const driver::ContextScope scope(context_->handle);
  if (!scope) {
    context_->holding = registry::Holding::none;
    return plan::kTurn;
  }
  end_of_waiting_.look(*context_, services_, now);
  streams_.collect(now);
  peer_link_.read(now, streams_.has_streams());
  const std::vector<plan::Tenant> streams = streams_.report();
  const plan::Commands decided = decide(now, streams);
  peer_link_.post(streams, decided.list, streams_.has_confined_work());

  for (const plan::Explain& explanation : decided.explanations) explain(explanation);
  for (const auto& [membership, group, result] : decided.results) {
    plan::StoredPlan stored = sketch_of(membership, group);
    stored.set_outcome(group, result);
    services_.plans.remember(std::move(stored));
  }
  for (const plan::Recall& each : decided.recalls) recall(each);

  // A stream follows the first command that names it. One that the leader has set aside may have a group here.
  std::vector<plan::Command> commands;
  std::ranges::copy_if(decided.list, std::back_inserter(commands),
                       [](const auto& each) { return each.scope == Scope::streams; });
  std::ranges::copy(peer_link_.commands(), std::back_inserter(commands));
  const plan::Duration for_streams = streams_.follow(commands, decided.has_credit);
  const std::optional<plan::Duration> for_graphs = command_graphs(decided.list);
  if (!streams_.is_done()) return for_streams;
  context_->holding = registry::Holding::none;
  context_->longest_hold = Clock::duration();
  if (streams_.has_failed() && !std::exchange(has_told_of_failure_, true))
    services_.registry.journal().note_decision({}, "stopped", "the driver refused to time the streams' launches");
  context_->watched = streams_.has_failed();
  return end_of_waiting_.is_asking() ? plan::kTurn : for_graphs;
}

plan::Commands ContextMonitor::decide(Clock::time_point now, const std::vector<plan::Tenant>& streams) {
  const Options& options = services_.options;
  plan::Snapshot snapshot{now.time_since_epoch(), context_->gpu.sms, sm_, options.policy, options.starts_quickly};
  if (!peer_link_.is_in_force()) snapshot.tenants = streams;
  if (peer_link_.leads()) std::ranges::copy(peer_link_.others(), std::back_inserter(snapshot.tenants));
  std::erase_if(graphs_, [](const auto& entry) { return entry.second.is_destroyed(); });
  for (auto& [id, graph] : graphs_) graph.report(now, services_.plans.is_frozen(), snapshot.tenants);
  snapshot.replies = std::exchange(replies_, {});
  snapshot.own_cost = context_->stood_still.exchange({});
  plan::Commands commands = planner_.decide(snapshot);
  services_.recording.add(context_->id, snapshot, commands);
  return commands;
}

/// What the store knows a group by.
plan::StoredPlan ContextMonitor::sketch_of(const plan::Membership& membership, const plan::Group& group) {
  using Kind = plan::StoredPlan::Kind;
  plan::StoredPlan stored{.kind = Kind::streams, .gpu = context_->gpu.name, .sms = context_->gpu.sms};
  for (std::size_t i = 0; i < group.tenants.size(); ++i) {
    const plan::TenantId id = membership.tenants[i];
    const plan::Profile& profile = group.tenants[i];
    if (membership.scope == Scope::processes) {
      stored.kind = Kind::processes;
      const plan::KernelSketch all{.name = {profile.kernels.begin(), profile.kernels.end()},
                                   .microseconds = std::max(1.0, profile.step.count())};
      stored.tenants.push_back({.kernels = {all}, .launches_per_step = profile.launches_per_step});
    } else if (membership.scope == Scope::branches) {
      stored.kind = Kind::branches;
      stored.tenants.push_back(graphs_.at(id.stream).sketches()[i]);
    } else {
      stored.tenants.push_back(streams_.profile_of(id.stream).sketch());
    }
    stored.tenants.back().goals = profile.goals;
  }
  if (membership.needs_room) stored.kind = Kind::room;
  return stored;
}

void ContextMonitor::recall(const plan::Recall& recall) {
  const plan::Membership& membership = recall.membership;
  const measure::PlanStore::Question question(sketch_of(membership, recall.group));
  measure::PlanStore::Answer answer = services_.plans.recall(question);
  if (answer.is_pending) return;
  for (std::size_t i = 0; answer.record && membership.scope == Scope::streams && i < membership.tenants.size(); ++i)
    streams_.profile_of(membership.tenants[i].stream).keep(answer.record->tenants[i]);
  replies_.push_back({membership, question.key, std::move(answer.record)});
}

void ContextMonitor::explain(const plan::Explain& explanation) {
  using Event = plan::Explain::Event;
  const auto& [membership, event, plan, progress, why, is_best] = explanation;
  log::debug(plan::describe(explanation));
  // Each process of a group tells of its own part.
  if (membership.scope == Scope::processes) return;
  const bool is_graph = membership.scope == Scope::branches;
  if (event == Event::settled)
    log::info("plan for ", is_graph ? "a graph's " : "", plan.size(),
              is_graph ? " branches: " : " streams: ", plan::describe(plan));
  if (is_graph) return;
  registry::Journal& journal = services_.registry.journal();
  std::vector<std::uint64_t> streams(membership.tenants.size());
  std::ranges::transform(membership.tenants, streams.begin(), &plan::TenantId::stream);
  journal.note_progress(streams, progress, is_best);
  if (event == Event::tried)
    journal.note_decision(streams, "tried " + plan::describe(plan), "progress was" + plan::describe(progress));
  if (event == Event::settled) journal.note_decision(streams, "settled on " + plan::describe(plan), why);
  if (event == Event::started_over) journal.note_decision(streams, "started over", why);
  if (event == Event::backed_off) journal.note_decision(streams, "backed off", why);
}

/// A graph's commands stand together, in the order of its branches.
std::optional<plan::Duration> ContextMonitor::command_graphs(std::span<const plan::Command> commands) {
  std::optional<plan::Duration> next;
  for (auto& [id, graph] : graphs_) {
    const auto first = std::ranges::find(commands, plan::TenantId{0, id, 1}, &plan::Command::tenant);
    if (first != commands.end()) graph.follow({first, graph.sketches().size()}, services_.preparer);
    if (const std::optional<plan::Duration> own = graph.wake_after()) next = std::min(*own, next.value_or(*own));
  }
  return next;
}

}  // namespace elastic::schedule
