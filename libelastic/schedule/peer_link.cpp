#include "schedule/peer_link.h"

#include <algorithm>
#include <set>
#include <utility>

#include "support/log.h"

namespace elastic::schedule {

using peers::Message;
using plan::Command;
using registry::Clock;

bool PeerLink::has_company(Clock::time_point now) const {
  return has_heard_others_ || (context_->has_board && context_->board->has_other_launched(now, registry::kAloneAfter));
}

bool PeerLink::is_in_force() const {
  return std::ranges::any_of(commands_,
                             [](const Command& each) { return each.tenant.process == 0 && each.is_planned(); });
}

plan::Duration PeerLink::longest_pause() const {
  plan::Duration longest{};
  for (const plan::Tenant& tenant : others_) longest = std::max(longest, tenant.profile.launch);
  return std::min(2 * longest, plan::kSilentProcess);
}

void PeerLink::read(Clock::time_point now, bool has_streams) {
  if (!has_streams || !has_company(now)) return leave();
  is_present_ = true;
  peers::Sender& sender = own_.sender;
  sender.process = context_->board->own_name();
  // The others have chosen a new leader meanwhile.
  if (now - sender.written >= peers::kSilentAfter) sender.since = now;
  sender.written = now;
  const std::vector<Message> messages = context_->board->read(now);
  has_heard_others_ = !messages.empty();

  const auto seniority = [](const Message* message) {
    return std::pair(message->sender.since, message->sender.process);
  };
  const Message* leader = &own_;
  std::map<plan::TenantId, peers::StepReader> before = std::exchange(readers_, {});
  others_.clear();
  for (const Message& message : messages) {
    leader = std::ranges::min(leader, &message, {}, seniority);
    for (const peers::Stream& stream : message.streams) {
      plan::Tenant& tenant = others_.emplace_back(plan::Tenant{stream.status});
      tenant.id = {message.sender.process, stream.status.id.stream};
      tenant.finished = (readers_[tenant.id] = before[tenant.id]).take_new(stream);
      for (plan::Step& step : tenant.finished) step.end -= host_time_.offset();
    }
  }
  leads_ = leader == &own_;
  commands_ = leads_ ? std::vector<Command>() : leader->commands;
  for (Command& command : commands_) {
    if (command.tenant.process == sender.process) command.tenant.process = 0;
  }
}

void PeerLink::post(std::span<const plan::Tenant> tenants, std::span<const Command> decided, bool has_confined_work) {
  if (!is_present_) return;
  peers::Board& board = *context_->board;
  std::erase_if(own_.streams, [&](const peers::Stream& stream) {
    return std::ranges::find(tenants, stream.status.id, &plan::Tenant::id) == tenants.end();
  });
  for (const plan::Tenant& tenant : tenants) add(tenant);
  const bool is_harmless = services_.preparer.request_vetting() && !context_->waiting_work->may_wait();
  const auto may_have_work = [](const plan::Tenant& tenant) { return tenant.has_work || tenant.queued != 0; };
  if (!is_harmless && std::ranges::any_of(tenants, may_have_work)) board.note_suspect(Clock::now());
  if (has_confined_work) board.note_confined_work(Clock::now());

  own_.commands.clear();
  for (Command command : decided) {
    if (command.scope != plan::Scope::processes || own_.commands.size() == plan::kMostTenantsOfProcesses) continue;
    commands_.push_back(command);
    if (command.tenant.process == 0) command.tenant.process = own_.sender.process;
    own_.commands.push_back(command);
  }
  if (!board.post(own_)) {
    log::warn_once("peers", concat("only ", peers::kMostProcesses, " processes on a GPU are planned together"));
    return leave();
  }
  context_->is_delegated = is_in_force();
  if (is_in_force()) explain();
}

/// A busy stream takes the place of one that is gone, if there is no other.
void PeerLink::add(const plan::Tenant& tenant) {
  std::vector<peers::Stream>& streams = own_.streams;
  auto place = std::ranges::find(streams, tenant.id, [](const peers::Stream& each) { return each.status.id; });
  if (place == streams.end() && !tenant.is_gone) {
    place = streams.size() < peers::kMostStreams
                ? streams.emplace(streams.end())
                : std::ranges::find_if(streams, [](const peers::Stream& each) { return each.status.is_gone; });
  }
  if (place == streams.end()) return;
  place->status = tenant;
  for (plan::Step step : tenant.finished) {
    step.end += host_time_.offset();
    place->add(step);
  }
}

/// For the log and the report, in every process.
void PeerLink::explain() {
  registry::Journal& journal = services_.registry.journal();
  std::vector<std::uint64_t> own;
  std::set<std::uint64_t> processes;
  plan::Plan plan;
  for (const Command& command : commands_) {
    if (!command.is_planned()) continue;
    processes.insert(command.tenant.process);
    plan.push_back(command.assignment);
    if (command.tenant.process != 0) continue;
    own.push_back(command.tenant.stream);
    const auto before = std::ranges::find(explained_, command.tenant, &Command::tenant);
    if (before != explained_.end() && before->progress != command.progress)
      journal.note_progress({own.back()}, {command.progress});
  }
  const plan::Stage stage = commands_.front().stage;
  const bool was_settled = !explained_.empty() && explained_.front().stage == plan::Stage::settled;
  explained_ = commands_;
  if (stage != plan::Stage::settled && stage != plan::Stage::idle) explained_plan_.clear();
  // Streams that pause often leave a settled plan and come back to it, and a formula's follows their queues.
  if (stage != plan::Stage::settled || (was_settled && explained_plan_.size() == plan.size()) ||
      explained_plan_ == plan)
    return;
  explained_plan_ = plan;
  log::info("plan for ", plan.size(), " streams of ", processes.size(), " processes: ", plan::describe(plan));
  journal.note_decision(std::move(own), "settled on " + plan::describe(plan),
                        concat("it is the plan of ", processes.size(), " processes that share the GPU"));
}

void PeerLink::leave() {
  if (std::exchange(is_present_, false)) context_->board->leave();
  context_->is_delegated = has_heard_others_ = leads_ = false;
  others_.clear();
  readers_.clear();
  commands_.clear();
}

}  // namespace elastic::schedule
