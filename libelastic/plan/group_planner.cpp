// What a group's planner does in every turn, whatever its stage.

#include "plan/group_planner.h"

#include <utility>

namespace elastic::plan {

GroupPlanner::GroupPlanner(Membership membership, Budget& budget)
    : membership_(std::move(membership)),
      budget_(budget),
      members_(membership_.tenants.size()),
      plan_(members_.size()) {}

void GroupPlanner::decide(const Turn& turn) {
  turn_ = &turn;
  keep_time();
  if (is_outdated()) start_over("a stream has a new profile or new goals");
  if (has_stopped_waiting()) {
    // A plan that was stored meanwhile had fewer mechanisms to choose from.
    doubted_key_ = key_;
    start_over("work that may wait has ended");
  }
  take_steps();
  if (stage_ == Stage::backed_off && now_ >= backs_off_until_) start_over({});
  if (stage_ == Stage::idle) begin_profiling();
  ++looks_;
  if (is_contended()) ++contended_looks_;
  if (stage_ == Stage::profiling) profile();
  if (stage_ == Stage::preparing && is_prepared()) open();
  if (has_plan()) see_to_setup();
  if (stage_ == Stage::settled) check();
  if (stage_ == Stage::searching) search();
  // Processes hold their threads back until there is a plan.
  awaited_for_ = stage_ < Stage::searching ? awaited_for_ + std::min(since_last_turn_, kHeldUpAfter) : Duration();
  if (is_of_processes() && awaited_for_ > kLongestAwaited) back_off("profiling and preparing take too long");
  give_commands();
  turn_ = nullptr;
}

void GroupPlanner::suspend() {
  is_suspended_ = true;
  last_end_.reset();
  has_parted_ = has_parted_ || (stage_ != Stage::idle && queue() == Queue::limited);
  if (trials_) trials_->interrupt();
  if (stage_ == Stage::profiling) stage_ = Stage::idle;
  if (stage_ == Stage::preparing && ++interrupted_preparations_ >= kMostInterruptions) prepare_.times_alone = false;
}

void GroupPlanner::keep_time() {
  const Time before = now_;
  if (membership_.scope != Scope::branches) {
    now_ = turn_->snapshot.now;
  } else if (!tenants().front()->finished.empty()) {
    now_ = tenants().front()->finished.back().end;
  }
  since_last_turn_ = is_suspended_ ? Duration() : now_ - before;
  if (std::exchange(is_suspended_, false)) return adopt(trials_ ? trials_->plan() : plan_);
  if (since_last_turn_ <= kHeldUpAfter || membership_.scope == Scope::branches) return;
  // While the planner was held up it could see no step end, which says nothing about the plan.
  for (Member& member : members_) member.last_finished = now_;
  settled_at_ += since_last_turn_;
}

bool GroupPlanner::is_outdated() const {
  if (!has_profiles()) return false;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const Profile& profile = tenants()[i]->profile;
    if (profile.serial != group_.tenants[i].serial || profile.goals != members_[i].goals) return true;
  }
  return is_of_processes() && has_plan() && !may_confine() &&
         std::ranges::any_of(group_.tenants, &Profile::can_be_confined);
}

bool GroupPlanner::has_stopped_waiting() const {
  const auto is_as_before = [](const Member& member, const Tenant* tenant) {
    return !member.may_wait || tenant->may_wait;
  };
  return has_profiles() && !std::ranges::equal(members_, tenants(), is_as_before);
}

void GroupPlanner::take_steps() {
  Duration all_work{};
  const std::optional<Time> end_before = last_end_;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const Tenant& tenant = *tenants()[i];
    Member& member = members_[i];
    if (std::exchange(member.launches, tenant.launches) != tenant.launches) member.last_finished = now_;
    for (const Step& step : tenant.finished) {
      if (stage_ == Stage::profiling) {
        budget_.add(-kCostOfMark);
        if (member.unconfirmed != 0 && step.unknown_launches > kMostUnknown * step.launches)
          member.stale = member.unconfirmed;
        member.unconfirmed = 0;
      }
      if (!has_plan()) continue;
      // A formula's plan follows the queues, and nothing is decided by how it does.
      const bool counts = formula() != nullptr || (step.counts && step.assignment == plan_[i]);
      // Another group may have timed the tenant again since this one's progress was first measured.
      const Duration work = step.work * (group_.tenants[i].step / tenant.profile.step);
      window_.add(i, step.end, work, counts);
      all_work += work;
      last_end_ = std::max(step.end, last_end_.value_or(step.end));
      drift_detector_.count(step);
      if (!counts) settled_at_ = now_;
    }
    window_.look(i, tenant.has_work, tenant.queued);
  }
  if (membership_.scope != Scope::branches && turn_->snapshot.own_cost > Duration()) {
    // The time for which the GPU has stood still is paid for, and would show in the next step.
    last_end_.reset();
  } else if (trials_ && end_before) {
    trials_->account(all_work, *last_end_ - *end_before);
  }
  for (const Tenant* tenant : turn_->members.latency_tenants) {
    for (const Step& step : tenant->finished) {
      if (has_plan() && step.wait > Duration()) window_.add_wait(step.end - step.wait, step.end);
    }
  }
}

Measure::Attention GroupPlanner::attention_for(const Tenant& tenant) const {
  using Attention = Measure::Attention;
  if (stage_ == Stage::profiling) {
    const bool is_alone = alone_ && tenants()[*alone_] == &tenant &&
                          !any_tenant([&](const Tenant* each) { return each != &tenant && each->queued != 0; });
    return is_alone ? Attention::alone : Attention::survey;
  }
  if ((rests_until_ || stage_ == Stage::backed_off) && may_rest(tenant.profile)) return Attention::rest;
  if (!has_profiles()) return Attention::none;
  // Beside a long launch, the steps also tell when a tenant has stopped.
  return is_trying() || std::ranges::any_of(group_.tenants, &Profile::is_long) ? Attention::close : Attention::loose;
}

Queue GroupPlanner::queue() const {
  if (is_of_processes()) return stage_ >= Stage::settled ? Queue::free : Queue::limited;
  // A thread that is held may have work of its own to get to, so none waits for the compiler or for credit.
  const bool has_plan_soon = (stage_ == Stage::idle && budget_.allows()) || stage_ == Stage::profiling || is_trying() ||
                             (stage_ == Stage::preparing && now_ - preparing_since_ < kLongestHeldPreparation);
  return has_plan_soon && !has_parted_ && !membership_.needs_room ? Queue::limited : Queue::free;
}

Cause GroupPlanner::cause() const {
  if (stage_ == Stage::idle) return Cause::no_contention;
  if (stage_ == Stage::backed_off) return Cause::too_costly;
  if (!is_native(trials_ ? trials_->best() : plan_)) return Cause::none;
  return stage_ == Stage::settled ? cause_ : Cause::unfinished;
}

void GroupPlanner::give_commands() {
  const Command common{.scope = membership_.scope,
                       .role = Role::tenant,
                       .needs_room = membership_.needs_room,
                       .stage = stage_,
                       .is_trial = is_trying(),
                       .queue = queue(),
                       .cause = cause()};
  for (std::size_t i = 0; i < members_.size(); ++i) {
    Command& command = turn_->commands.of(membership_.tenants[i]) = common;
    command.tenant = membership_.tenants[i];
    command.assignment = plan_[i];
    command.best = trials_ ? trials_->best()[i] : plan_[i];
    command.measure = {attention_for(*tenants()[i]), members_[i].stale};
    command.progress = members_[i].progress;
    if (is_of_processes() && plan_[i].needs_shallow_queue()) command.queue = Queue::limited;
    if (is_paused(i)) command.queue = Queue::paused;
    if (stage_ != Stage::preparing) continue;
    command.prepare = prepare_;
    // Getting ready for partitions stalls a process, so only one that is in the way does.
    command.prepare.may_confine = prepare_.may_confine && (!is_of_processes() || group_.tenants[i].is_in_the_way);
    if (stored_) command.prepare.expected = stored_->tenants[i].assignment;
  }
  for (const Tenant* tenant : turn_->members.latency_tenants) {
    // It may be a tenant among its equals.
    Command& command = turn_->commands.of(tenant->id);
    if (command.role == Role::none) {
      command = common;
      command.tenant = tenant->id;
      command.role = Role::latency;
      // A process's class gives its streams no priority, and the kernel that a request meets may have many waves left.
      if (is_of_processes() && tenant->is_urgent && tenant->priority == 0 && formula() == nullptr)
        command.assignment = command.best = {device::whole_gpu(turn_->snapshot.sms), Mode::priority};
    }
    if (command.measure.attention == Measure::Attention::rest) command.measure.attention = Measure::Attention::loose;
    command.measure.between_waits = is_native(plan_) ? Duration() : kBetweenWaits;
    if (is_trying()) command.measure.between_waits = kBetweenWaitsOnTrial;
  }
}

void GroupPlanner::explain(Explain::Event event, std::string why, Progress progress) {
  for (std::size_t i = 0; i < progress.size(); ++i) members_[i].progress = std::max(0.0, progress[i]);
  turn_->commands.explanations.push_back({membership_, event, plan_, std::move(progress), std::move(why)});
}

void GroupPlanner::adopt(Plan plan) {
  plan_ = std::move(plan);
  window_ = Window(plan_.size());
  drift_detector_.start_window();
  settled_at_ = now_;
  for (Member& member : members_) member.last_finished = now_;
}

/// With no reason, nothing had been decided yet.
void GroupPlanner::start_over(std::string why) {
  if (!why.empty()) explain(Explain::Event::started_over, std::move(why));
  stage_ = Stage::idle;
  trials_.reset();
  rests_until_.reset();
  group_ = {};
  waited_for_in_vain_.clear();
  adopt(Plan(members_.size()));
}

void GroupPlanner::back_off(std::string why) {
  std::vector<TenantId> late;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    if (!is_ready(i)) late.push_back(membership_.tenants[i]);
  }
  start_over({});
  explain(Explain::Event::backed_off, std::move(why));
  stage_ = Stage::backed_off;
  awaited_for_ = {};
  waited_for_in_vain_ = std::move(late);
  backs_off_for_ = next_back_off(backs_off_for_);
  backs_off_until_ = now_ + backs_off_for_;
}

}  // namespace elastic::plan
