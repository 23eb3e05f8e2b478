#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "plan/stored_plan.h"
#include "support/policy.h"

// All that the planner is told. A tenant is whatever competes for the GPU: a stream of any process, or a graph's
// branch.
namespace elastic::plan {

struct TenantId {
  std::uint64_t process = 0;  ///< 0 for the planner's own.
  std::uint64_t stream = 0;   ///< Or graph.
  std::uint32_t branch = 0;   ///< From 1; 0 for a stream.

  bool operator==(const TenantId&) const = default;
  bool operator<(const TenantId& other) const {
    return std::tie(process, stream, branch) < std::tie(other.process, other.stream, other.branch);
  }
};

/// One repetition of a tenant's launches. It is cut short during a survey, and once it no longer counts. The steps of
/// branches are their graph's replays, laid end to end on a clock of their own.
struct Step {
  Time end{};
  Duration work{};  ///< What its launches take alone.
  Duration wait{};  ///< Of a timed launch of a latency tenant: from the head of its stream to its end.
  Assignment assignment;
  bool counts = false;  ///< It ran under that assignment from start to end.
  std::uint32_t launches = 0;
  std::uint32_t unknown_launches = 0;  ///< That the profile lacks.
};

/// Of what an assignment needs, such as a partition.
enum class Setup : std::uint8_t { ready, pending, overdue, refused };

/// How a tenant stands. Processes post it to each other as it is.
struct Status {
  TenantId id;
  double process_weight = 1;
  bool is_urgent = false;  ///< Its process's class is `latency`.
  bool is_frozen = false;  ///< Its process allows no trial.
  bool may_wait = false;   ///< Its process has launched something that does, and that may not have ended.

  bool is_outranked = false;  ///< Within its process.
  std::int32_t priority = 0;
  bool is_gone = false;  ///< It has been idle for longer than it pauses.
  bool has_work = false;
  bool has_deep_queue = false;  ///< Launches that a trial could change are far off.
  bool has_new_kernel = false;  ///< Since the last snapshot it has launched a wide one, or on a far larger grid.
  Setup setup = Setup::ready;
  Assignment assignment;       ///< The one that `setup` is about.
  std::uint64_t launches = 0;  ///< Finished so far.
  std::uint32_t queued = 0;    ///< Launches.
  std::uint32_t feeder = 0;    ///< Stands for the thread that makes all of its launches; 0 if there are several.
  Profile profile;
};

struct Tenant : Status {
  std::vector<Step> finished;  ///< Since the last snapshot.
};

enum class Scope : std::uint8_t { none, streams, processes, branches };

/// Names a group.
struct Membership {
  Scope scope = Scope::none;
  std::vector<TenantId> tenants;  ///< In rising order.
  bool needs_room = false;

  bool operator==(const Membership&) const = default;
  bool operator<(const Membership& other) const {
    return std::tie(scope, tenants, needs_room) < std::tie(other.scope, other.tenants, other.needs_room);
  }
};

/// Answers a Recall.
struct Reply {
  Membership membership;
  std::string key;  ///< Names the kernels that were asked about.
  std::optional<StoredPlan> stored;
};

struct Snapshot {
  Time now{};
  std::uint32_t sms = 0;
  Resources sm{};
  Policy policy = Policy::automatic;
  bool starts_quickly = true;
  std::vector<Tenant> tenants;  ///< A graph's branches are left out while there is no news of them.
  std::vector<Reply> replies;
  Duration own_cost{};  ///< Since the last snapshot.
};

/// Whether the planner can work with what another process or a file has given.
bool is_sound(const Assignment& assignment, std::uint32_t sms);
bool is_sound(const Status& status);
bool is_sound(const Step& step);
bool is_time(Duration time);

}  // namespace elastic::plan
