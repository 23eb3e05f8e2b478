#include "schedule/peer_link.h"

#include <algorithm>
#include <set>
#include <utility>

#include "measure/tenant.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using peers::Message;
using peers::Verdict;
using registry::Clock;

constexpr std::size_t kMostCouncils = 64;

plan::Plan plan_of(const peers::Ruling& ruling) {
  plan::Plan plan;
  for (const Verdict& verdict : ruling.verdicts) plan.push_back(verdict.assignment);
  return plan;
}

/// A copy between two launches can wait for all of another process's launch, while its stream looks idle.
peers::Time longest_pause_beside(const std::vector<Message>& others) {
  peers::Time longest{};
  for (const Message& message : others) {
    for (const peers::Stream& stream : message.streams) longest = std::max(longest, stream.description.tenant.launch);
  }
  return std::min<peers::Time>(2 * longest, peers::kSilentAfter);
}

}  // namespace

PeerLink::PeerLink(std::shared_ptr<registry::Context> context, const Services& services, Budget& budget)
    : context_(std::move(context)),
      services_(services),
      board_(*context_->board),
      setting_{context_->gpu.name,
               measure::contest_on(context_->gpu),
               plan::formula_of(services.options.policy),
               services.plans,
               budget,
               services.options.starts_hastily},
      sender_{.process = board_.own_name(),
              .weight = services.options.weight,
              .is_urgent = services.options.latency_class == LatencyClass::latency,
              .is_frozen = services.plans.is_frozen()},
      partitions_(context_, services.preparer, budget) {}

bool PeerLink::has_company(Clock::time_point now) const {
  return has_heard_others_ || board_.has_other_launched(now, registry::kAloneAfter);
}

bool PeerLink::wants_short_queues() const {
  return !sender_.is_urgent &&
         std::ranges::all_of(envoys_, [](const auto& entry) { return entry.second.wants_short_queue(); });
}

bool PeerLink::is_measuring() const {
  return is_in_force() && (ruling_.stage == peers::Stage::surveying || ruling_.stage == peers::Stage::trying);
}

bool PeerLink::has_guests() const { return std::ranges::any_of(ruling_.verdicts, &Verdict::is_guest); }

const Envoy* PeerLink::envoy_of(std::uint64_t stream) const {
  const auto found = envoys_.find(stream);
  return found != envoys_.end() && found->second.verdict() ? &found->second : nullptr;
}

std::chrono::microseconds PeerLink::time_between_waits() const {
  if (ruling_.stage == peers::Stage::trying) return kBetweenWaitsOnTrial;
  return plan::is_native(plan_of(ruling_)) ? std::chrono::microseconds(0) : kBetweenWaits;
}

void PeerLink::take_turn(Clock::time_point now, const std::vector<Member>& members, bool tables_written) {
  now_ = now;
  if (members.empty() || !has_company(now)) return leave();
  // The others have chosen a new leader meanwhile.
  if (now - sender_.written >= peers::kSilentAfter) sender_.since = now;
  sender_.written = now;
  sender_.may_wait = context_->waiting_work->may_wait();
  const bool is_harmless = services_.preparer.request_vetting() && !sender_.may_wait;
  if (!is_harmless && std::ranges::any_of(members, &Member::has_work)) board_.note_suspect(now);
  std::vector<Message> messages = board_.read(now);
  has_heard_others_ = !messages.empty();
  Message& own = messages.emplace_back(gather(members, tables_written, longest_pause_beside(messages)));
  const Message& leader = *std::ranges::min_element(
      messages, {}, [](const Message& message) { return std::pair(message.sender.since, message.sender.process); });
  if (&leader == &own) {
    own.ruling = lead(messages);
  } else {
    convene({});
  }
  if (!board_.post(own)) {
    log::warn_once("peers", concat("only ", peers::kMostProcesses, " processes on a GPU are planned together"));
    return leave();
  }
  follow(leader.ruling, messages);
  const auto with_work = std::ranges::count_if(ruling_.verdicts, [&](const Verdict& verdict) {
    const peers::Stream* stream = peers::find(messages, verdict.name);
    return verdict.is_guest || (stream != nullptr && stream->has_work);
  });
  for (const Member& member : members) {
    if (const auto found = envoys_.find(member.stream.id); found != envoys_.end())
      found->second.advance(now, with_work >= 2, member.traits);
  }
}

Message PeerLink::gather(const std::vector<Member>& members, bool tables_written, peers::Time longest_pause) {
  std::erase_if(envoys_, [&](const auto& entry) {
    return std::ranges::none_of(members, [&](const Member& member) { return member.stream.id == entry.first; });
  });
  const Clock::time_point seen = Clock::now();
  for (const Member& member : members) {
    if (!member.finished.empty() && member.finished.back().marked) host_time_.see(member.finished.back().end, seen);
  }
  Message message{sender_};
  for (const Member& member : members) {
    const bool is_gone = member.idle_detector.is_gone() && member.idle_detector.idle_for() >= longest_pause;
    if (!envoys_.contains(member.stream.id) && (is_gone || !make_room_for_envoy())) continue;
    Envoy& envoy = envoys_.try_emplace(member.stream.id, member.stream.id, context_, services_).first->second;
    for (measure::Note note : member.finished) {
      note.begin = host_time_.of(note.begin);
      note.end = host_time_.of(note.end);
      envoy.add(note, tables_written);
    }
    envoy.see_queue(member.probe, setting_.formula != nullptr);
    if (member.has_work && envoy.has_confined_work()) board_.note_confined_work(now_);
    peers::Stream& report = envoy.report();
    report.priority = member.stream.priority;
    report.is_outranked = member.stream.is_outranked();
    report.is_gone = is_gone;
    report.has_work = member.has_work;
  }
  for (auto& [id, envoy] : envoys_) message.streams.push_back(envoy.report());
  return message;
}

bool PeerLink::make_room_for_envoy() {
  if (envoys_.size() < peers::kMostStreams) return true;
  const auto idle = std::ranges::find_if(envoys_, [](auto& entry) { return entry.second.report().is_gone; });
  if (idle == envoys_.end()) return false;
  envoys_.erase(idle);
  return true;
}

peers::Ruling PeerLink::lead(const std::vector<Message>& messages) {
  convene(Assembly::of(messages));
  return council_ == nullptr ? peers::Ruling() : council_->advance(now_, messages);
}

/// An assembly without tenants has no council.
void PeerLink::convene(const Assembly& assembly) {
  if (council_ != nullptr && council_->assembly() == assembly) return;
  if (council_ != nullptr) std::exchange(council_, nullptr)->suspend(now_);
  if (assembly.tenants.empty()) return;
  if (councils_.size() == kMostCouncils && !councils_.contains(assembly)) councils_.erase(councils_.begin());
  council_ = &councils_.try_emplace(assembly, assembly, setting_).first->second;
  council_->resume(now_);
}

void PeerLink::follow(peers::Ruling ruling, const std::vector<Message>& messages) {
  bool names_any = false;
  for (auto& [id, envoy] : envoys_) {
    envoy.follow(ruling, sender_.process);
    names_any = names_any || envoy.verdict();
  }
  context_->is_delegated = names_any;
  see_to_partitions();
  if (ruling.stage != peers::Stage::surveying) rivals_marks_.clear();
  for (const Verdict& verdict : ruling.verdicts) {
    const peers::Stream* rival = peers::find(messages, verdict.name);
    if (ruling.stage != peers::Stage::surveying || verdict.is_guest || rival == nullptr) continue;
    for (const peers::Mark& mark : rivals_marks_[verdict.name].take_new(*rival)) {
      for (auto& [id, envoy] : envoys_) {
        if (verdict.name != peers::Name{sender_.process, id}) envoy.add_rivals(mark);
      }
    }
  }
  if (names_any) record(ruling);
  ruling_ = std::move(ruling);
}

void PeerLink::see_to_partitions() {
  plan::Plan own;
  peers::Time round{};
  for (auto& [id, envoy] : envoys_) {
    if (envoy.verdict()) own.push_back(envoy.verdict()->assignment);
    round += envoy.report().description.round;
  }
  if (partitions_.renew(own, now_) && !partitions_.is_overdue(now_, round)) return;
  partitions_.withdraw();
  for (auto& [id, envoy] : envoys_) envoy.give_up_confinement();
}

/// For the log and the report.
void PeerLink::record(const peers::Ruling& ruling) {
  registry::Journal& journal = services_.registry.journal();
  std::vector<std::uint64_t> own;
  std::set<std::uint64_t> processes;
  for (const Verdict& verdict : ruling.verdicts) {
    processes.insert(verdict.name.process);
    if (verdict.name.process != sender_.process) continue;
    own.push_back(verdict.name.stream);
    const auto before = std::ranges::find(ruling_.verdicts, verdict.name, &Verdict::name);
    if (before != ruling_.verdicts.end() && before->progress != verdict.progress)
      journal.note_progress({verdict.name.stream}, {verdict.progress});
  }
  if (ruling.stage != peers::Stage::settled) {
    if (ruling.stage != peers::Stage::resting) recorded_plan_.clear();
    return;
  }
  // Streams that pause often leave a settled plan and come back to it.
  if (ruling_.stage == peers::Stage::settled || recorded_plan_ == plan_of(ruling)) return;
  recorded_plan_ = plan_of(ruling);
  const std::string plan = plan::describe(recorded_plan_);
  log::info("plan for ", ruling.verdicts.size(), " streams of ", processes.size(), " processes: ", plan);
  journal.note_decision(std::move(own), "settled on " + plan,
                        concat("it is the plan of ", processes.size(), " processes that share the GPU"));
}

void PeerLink::leave() {
  convene({});
  follow({}, {});
  for (auto& [id, envoy] : envoys_) envoy.pause();
  board_.leave();
  has_heard_others_ = false;
}

}  // namespace elastic::schedule
