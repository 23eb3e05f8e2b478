#include "tests/plan/world.h"

#include <algorithm>

#include "plan/recording.h"

namespace elastic::plan {
namespace {

double held_by(const Assignment& assignment) {
  return assignment.is_native() ? 0 : assignment.share.sms * assignment.share.of_each / (256.0 * World::kSms);
}

bool has_run_dry(const World::Actor& actor) { return actor.tenant.feeder != 0 && actor.tenant.queued == 0; }

}  // namespace

World::Actor& World::add(TenantId id) {
  actors.reserve(256);
  Actor& actor = actors.emplace_back();
  actor.tenant.id = id;
  actor.tenant.has_work = true;
  return actor;
}

void World::restart() {
  planner_.emplace();
  for (Actor& actor : actors) {
    actor.tenant.profile = {};
    actor.command = {};
  }
  stages.clear();
  explanations.clear();
  results.clear();
}

void World::run(Duration length) {
  for (const Time end = snapshot.now + length; snapshot.now < end;) tick();
}

bool World::run_until(Stage stage, Duration longest) {
  for (const Time end = snapshot.now + longest; snapshot.now < end;) {
    tick();
    if (actors.front().command.stage == stage) return true;
  }
  return false;
}

/// Native tenants take what the others leave. Those that need different things gain from sharing each SM.
double World::speed_of(const Actor& actor) const {
  double left = 1;
  double natives = 0;
  bool shares_sms = false;
  for (const Actor& each : actors) {
    const Assignment& assignment = each.command.assignment;
    if (each.tenant.is_gone || each.command.role == Role::latency || (&each != &actor && has_run_dry(each))) continue;
    left -= held_by(assignment);
    natives += assignment.is_native() ? 1 : 0;
    shares_sms = shares_sms || assignment.share.sms == kSms;
  }
  const Assignment& own = actor.command.assignment;
  if (own.is_confined()) return held_by(own) * gain_from_partitions;
  const double part = own.is_native() ? std::max(left, 0.01) / natives : held_by(own);
  return slowdown * std::min(1.0, part * (shares_sms ? gain_from_sharing : 1));
}

std::vector<double> World::speeds() const {
  std::vector<double> all(actors.size());
  std::ranges::transform(actors, all.begin(), [this](const Actor& actor) { return speed_of(actor); });
  return all;
}

Plan World::plan() const {
  Plan all(actors.size());
  std::ranges::transform(actors, all.begin(), [](const Actor& actor) { return actor.command.assignment; });
  return all;
}

std::size_t World::count(Explain::Event event) const {
  return std::ranges::count(explanations, event, &Explain::event);
}

std::string World::why(Explain::Event event) const {
  const auto last = std::find_if(explanations.rbegin(), explanations.rend(),
                                 [&](const Explain& each) { return each.event == event; });
  return last == explanations.rend() ? "" : last->why;
}

void World::feed() {
  const auto has_room = [](const Actor& actor) { return actor.tenant.queued < 4; };
  const bool all_have_room = std::ranges::all_of(actors, has_room);
  for (Actor& actor : actors) {
    if (host == Host::polling ? has_room(actor) : all_have_room) ++actor.tenant.queued;
    actor.tenant.feeder = 2;
    actor.tenant.has_work = actor.tenant.queued != 0;
  }
}

void World::tick() {
  snapshot.now += kTick;
  snapshot.tenants.clear();
  for (Actor& actor : actors) work(actor);
  if (host != Host::thread_each) feed();
  for (Actor& actor : actors) snapshot.tenants.push_back(actor.tenant);
  commands = planner_->decide(snapshot);
  if (records) recording += line_of(1, snapshot, commands);
  snapshot.own_cost = {};
  snapshot.replies.clear();
  explanations.insert(explanations.end(), commands.explanations.begin(), commands.explanations.end());
  for (const auto& [membership, group, result] : commands.results) {
    StoredPlan& stored = store[membership] = {.sms = kSms};
    for (const Profile& tenant : group.tenants) stored.tenants.push_back({{{.microseconds = tenant.step.count()}}});
    stored.set_outcome(group, result);
    results.push_back(result);
  }
  for (const Recall& recall : commands.recalls) {
    const auto found = store.find(recall.membership);
    snapshot.replies.push_back(
        {recall.membership, "key", found == store.end() ? std::nullopt : std::optional(found->second)});
  }
  for (Actor& actor : actors) obey(actor);
  if (const Stage stage = actors.front().command.stage; stages.empty() || stages.back() != stage)
    stages.push_back(stage);
}

void World::obey(Actor& actor) {
  const auto found = std::ranges::find(commands.list, actor.tenant.id, &Command::tenant);
  const Command command = found == commands.list.end() ? Command() : *found;
  if (command.assignment != actor.command.assignment) actor.counts = false;
  if (command.stage != actor.command.stage) actor.ticks = 0;
  actor.command = command;
  actor.tenant.assignment = command.assignment;
  actor.tenant.setup = command.assignment.is_confined() ? setup : Setup::ready;
  Profile& profile = actor.tenant.profile;
  if (command.measure.stale == profile.serial) profile = {};
  ++actor.ticks;
  if (command.measure.attention == Measure::Attention::survey && !profile.is_complete && !actor.is_stuck) {
    if (profile.serial == 0) {
      profile = actor.kernel;
      profile.offers = {};
      profile.serial = ++surveys;
      actor.runs_other_kernels = false;
    }
    profile.is_complete = actor.ticks >= actor.ticks_to_survey;
  }
  if (command.measure.attention == Measure::Attention::alone && !actor.is_stuck) profile.lacks_times = false;
  if (command.prepare.serial != 0 && actor.ticks >= actor.ticks_to_prepare) {
    profile.offers = actor.kernel.offers;
    profile.prepared = command.prepare.serial;
    if (command.prepare.records == Prepare::Records::now) profile.lacks_records = false;
  }
}

void World::work(Actor& actor) {
  Tenant& tenant = actor.tenant;
  tenant.finished.clear();
  if (tenant.is_gone || actor.is_stuck || actor.command.queue == Queue::paused) return;
  if (actor.command.role == Role::latency) {
    const bool has_room = std::ranges::any_of(plan(), [](const Assignment& each) { return each.leaves_room; });
    const bool is_timed = actor.command.measure.between_waits > Duration();
    return tenant.finished.push_back(
        {.end = snapshot.now, .wait = is_timed ? Duration(has_room ? 20 : 200) : Duration()});
  }
  if (has_run_dry(actor)) return;
  const double speed = speed_of(actor);
  actor.done += speed * kTick;
  if (actor.done < actor.kernel.step) return;
  actor.done -= actor.kernel.step;
  ++tenant.launches;
  if (tenant.feeder != 0) --tenant.queued;
  tenant.finished.push_back({snapshot.now - actor.done / speed,
                             tenant.profile.step,
                             {},
                             actor.command.assignment,
                             std::exchange(actor.counts, true),
                             1,
                             actor.runs_other_kernels ? 1U : 0U});
}

}  // namespace elastic::plan
