// A group's way from idle to prepared.

#include <map>
#include <utility>

#include "plan/group_planner.h"

namespace elastic::plan {
namespace {

bool has_cap(const Profile& tenant) { return tenant.goals.cap < 1; }

}  // namespace

bool GroupPlanner::is_contended() const {
  const auto with_work = std::ranges::count_if(tenants(), &Tenant::has_work);
  return with_work + std::ssize(turn_->members.latency_tenants) >= 2 && with_work > 0;
}

bool GroupPlanner::is_known(std::size_t tenant) const {
  const std::uint32_t serial = tenants()[tenant]->profile.serial;
  return serial != 0 && serial != members_[tenant].stale && serial != members_[tenant].unconfirmed;
}

bool GroupPlanner::is_ready(std::size_t tenant) const {
  const Profile& profile = tenants()[tenant]->profile;
  return stage_ == Stage::preparing ? profile.prepared == prepare_.serial : is_known(tenant) && profile.is_complete;
}

void GroupPlanner::begin_profiling() {
  // Only measuring can tell whether room serves a latency tenant, and there may be none to measure.
  if (membership_.needs_room && (formula() != nullptr || turn_->members.latency_tenants.empty())) return;
  if (!is_contended() || !budget_.allows()) return;
  stage_ = Stage::profiling;
  looks_ = contended_looks_ = 0;
  has_reply_ = lacks_contention_ = false;
  stored_.reset();
  alone_.reset();
  for (std::size_t i = 0; i < members_.size(); ++i) {
    members_[i].unconfirmed = tenants()[i]->profile.serial;
    members_[i].launches_before = tenants()[i]->launches;
    members_[i].last_finished = now_;
  }
}

void GroupPlanner::hear(const Reply& reply) {
  if (stage_ != Stage::profiling) return;
  has_reply_ = true;
  key_ = reply.key;
  stored_ = reply.stored && reply.stored->tenants.size() == members_.size() ? reply.stored : std::nullopt;
}

void GroupPlanner::profile() {
  if (is_of_processes() && !alone_) let_slowest_catch_up();
  bool are_known = true;
  bool are_ready = true;
  std::uint64_t launches = 0;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    are_known = are_known && is_known(i);
    are_ready = are_ready && is_ready(i);
    launches += members_[i].launches - members_[i].launches_before;
  }
  if (!are_ready && !budget_.allows(-kOverdraft)) return back_off("profiling costs too much");
  const bool is_final = are_ready && (looks_ >= kFewestLooks || launches >= kLaunchesForLooks);
  if (!is_final) alone_.reset();
  // Kernels that have met before need no whole survey, since their stored plan has their times. Processes look
  // theirs up by themselves.
  if (!is_final && (!are_known || is_of_processes() || formula() != nullptr)) return;
  if (contention() < kLeastContention) {
    lacks_contention_ = is_final;
    if (is_final) leave_native(Cause::no_contention);
    return;
  }
  if (is_final && time_processes_alone()) return;
  const bool is_answered = std::exchange(has_reply_, false) && has_asked_finally_;
  // Frozen plans have nothing better than the one that was doubted, if a whole survey finds the same kernels.
  if (key_ == doubted_key_ && !(is_answered && is_frozen())) stored_.reset();
  if (formula() != nullptr || stored_ || is_answered) return prepare();
  has_asked_finally_ = is_final;
  describe_group();
  turn_->commands.recalls.push_back({membership_, group_});
}

/// Nobody can be surveyed while one tenant works off a long queue of launches that have no events.
void GroupPlanner::let_slowest_catch_up() {
  const auto slowest = std::ranges::min_element(members_, {}, &Member::last_finished);
  const auto index = static_cast<std::size_t>(slowest - members_.begin());
  if (std::exchange(slowest_, index) != index || slowest->last_finished == now_) {
    steps_past_slowest_ = 0;
    if (pauses_until_) pauses_until_ = std::min(*pauses_until_, now_);
  }
  for (const Tenant* tenant : tenants()) steps_past_slowest_ += tenant->finished.size();
  if (!pauses_until_ && is_contended() && steps_past_slowest_ >= kStepsBeforePause &&
      now_ - slowest->last_finished >= kQuietBeforePause)
    pauses_until_ = now_ + kLongestPause;
}

/// Launches cannot take turns across processes, so the others pause while one tenant does a few steps. Returns whether
/// any still has to.
bool GroupPlanner::time_processes_alone() {
  if (alone_) {
    const Duration passed = std::min(since_last_turn_, kHeldUpAfter);
    members_[*alone_].time_alone += passed;
    const double loss = kLikelyLoss * (1 - 1 / static_cast<double>(members_.size()));
    budget_.add(-(tenants()[*alone_]->has_work ? loss : 1) * passed);
  }
  alone_.reset();
  if (!is_of_processes() || membership_.needs_room || formula() != nullptr || is_frozen()) return false;
  // A thread that is held may be the one that something waits for.
  if (any_tenant(&Tenant::may_wait) || any_tenant(&Tenant::is_urgent) || !budget_.allows(-kOverdraft)) return false;
  if (!any_tenant([](const Tenant* each) { return each->profile.is_in_the_way; })) return false;
  for (std::size_t i = 0; i < members_.size() && !alone_; ++i) {
    const std::uint32_t serial = tenants()[i]->profile.serial;
    if (std::exchange(members_[i].timed, serial) != serial) members_[i].time_alone = {};
    const auto is_of_same_process = [&](TenantId id) { return id.process == membership_.tenants[i].process; };
    if (tenants()[i]->profile.lacks_times && members_[i].time_alone < kLongestPause &&
        std::ranges::count_if(membership_.tenants, is_of_same_process) == 1)
      alone_ = i;
  }
  return alone_.has_value();
}

bool GroupPlanner::is_paused(std::size_t tenant) const {
  if (stage_ != Stage::profiling) return false;
  return alone_ ? tenant != *alone_ : now_ < pauses_until_ && tenant != slowest_;
}

void GroupPlanner::describe_group() {
  const Snapshot& snapshot = turn_->snapshot;
  group_ = {{}, snapshot.sms, snapshot.sm, membership_.needs_room, false, std::move(group_.incumbent)};
  group_.is_quick =
      snapshot.starts_quickly && may_be_quick_ && group_.incumbent.empty() && membership_.scope != Scope::branches;
  // A process's weight is split among its streams, so that it gains nothing by having more.
  std::map<std::uint64_t, double> weights;
  for (const Tenant* tenant : tenants()) weights[tenant->id.process] += tenant->profile.goals.weight;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const Tenant& tenant = *tenants()[i];
    members_[i].goals = tenant.profile.goals;
    members_[i].may_wait = tenant.may_wait;
    Goals& goals = group_.tenants.emplace_back(tenant.profile).goals;
    if (is_of_processes()) goals.weight *= tenant.process_weight / weights[tenant.id.process];
  }
}

std::vector<double> GroupPlanner::demand() const {
  const std::uint32_t feeder = tenants().front()->feeder;
  if (membership_.scope != Scope::streams || membership_.needs_room || feeder == 0) return {};
  std::vector<double> parts;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const Tenant& tenant = *tenants()[i];
    const std::uint64_t issued = tenant.launches + tenant.queued - members_[i].launches_before;
    // The user's goals come before the thread's.
    if (tenant.feeder != feeder || issued == 0 || tenant.profile.goals != Goals()) return {};
    parts.push_back(static_cast<double>(issued) * tenant.profile.mean_launch.count());
  }
  const double all = throughput_of(parts);
  for (double& part : parts) part /= all;
  return parts;
}

/// A confined stream's launches may still run native, past a cap. Trials need the partitions of two plans at once. A
/// kernel that waits could starve another process's partition.
bool GroupPlanner::may_confine() const {
  return formula() == nullptr && !membership_.needs_room && std::ranges::none_of(group_.tenants, has_cap) &&
         2 * members_.size() <= kMostPartitions &&
         !(is_of_processes() && std::ranges::any_of(turn_->snapshot.tenants, &Tenant::may_wait));
}

void GroupPlanner::prepare() {
  doubted_key_.clear();
  describe_group();
  const auto any = [this](auto test) { return std::ranges::any_of(group_.tenants, test); };
  const bool may_search = formula() != nullptr || !is_frozen();
  const bool is_in_the_way = membership_.needs_room && !is_of_processes()
                                 ? any(&Profile::has_long_blocks)
                                 : any(&Profile::has_long_kernels) || (may_confine() && any(&Profile::is_in_the_way));
  const bool may_gain = is_in_the_way && (may_search || (!membership_.needs_room && any(has_cap)));
  if (!may_gain && (!stored_ || is_native(stored_->plan())))
    return leave_native(is_in_the_way ? Cause::frozen : Cause::short_kernels);

  stage_ = Stage::preparing;
  preparing_since_ = now_;
  interrupted_preparations_ = 0;
  prepare_ = {.serial = ++turn_->preparations, .restores = stored_.has_value(), .may_confine = may_confine()};
  // Attaching CUPTI closes the gate once more, and turns hold streams up, which a latency tenant would feel.
  if (!may_search || stored_ || membership_.needs_room) return;
  prepare_.times_alone = formula() == nullptr && membership_.scope == Scope::streams;
  const bool puts_off_records = prepare_.times_alone && group_.is_quick && members_.size() == 2 && !any(has_cap);
  prepare_.records = puts_off_records ? Prepare::Records::if_waiting : Prepare::Records::now;
}

void GroupPlanner::leave_native(Cause cause) {
  describe_group();
  for (Profile& tenant : group_.tenants) tenant.offers = {};
  is_provisional_ = false;
  fall_back(cause);
}

}  // namespace elastic::plan
