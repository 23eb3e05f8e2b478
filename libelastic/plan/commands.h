#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plan/cause.h"
#include "plan/search.h"
#include "plan/snapshot.h"

// All that the planner decides.
namespace elastic::plan {

/// The life of a group.
enum class Stage : std::uint8_t { idle, profiling, preparing, searching, settled, backed_off };

/// A latency tenant is never resized, and the others leave it room.
enum class Role : std::uint8_t { none, tenant, latency };

struct Measure {
  /// A survey makes a profile, with an event after each launch. So does `alone`, while the tenant has the GPU to
  /// itself. At rest, launches are not even noted.
  enum class Attention : std::uint8_t { none, survey, alone, close, loose, rest };

  Attention attention = Attention::none;
  std::uint32_t stale = 0;   ///< The serial of a profile that no longer holds.
  Duration between_waits{};  ///< How often a launch is timed; 0 for never.
};

struct Prepare {
  /// When to take CUPTI's records, if they are lacking. Attaching it takes as long as several trials.
  enum class Records : std::uint8_t { never, if_waiting, now };

  std::uint32_t serial = 0;  ///< 0 for nothing to prepare. Tenants with the same serial are prepared together.
  bool restores = false;     ///< The times of the plan that was recalled replace the survey's.
  bool may_confine = false;
  bool times_alone = false;  ///< The tenants take turns for a few launches.
  bool keeps_times = false;  ///< They have done so before.
  Records records = Records::never;
  Assignment expected;  ///< By the plan that was recalled.
};

/// How far a process's thread may run ahead of the GPU. A launch that is queued can no longer be changed.
enum class Queue : std::uint8_t { limited, free, paused };

/// What one tenant is to do until further notice. It is repeated, so that another process may miss a turn.
struct Command {
  TenantId tenant;
  Scope scope = Scope::none;
  Role role = Role::none;
  bool needs_room = false;
  Stage stage = Stage::idle;
  bool is_trial = false;
  Queue queue = Queue::limited;
  Assignment assignment;
  Assignment best;  ///< For launches that a trial has no use for.
  Measure measure;
  Prepare prepare;
  double progress = 0;  ///< The last that was measured.
  Cause cause = Cause::none;

  /// Whether the assignment applies.
  bool is_planned() const { return role == Role::tenant || (role == Role::latency && scope == Scope::processes); }
  bool is_rival_of(const Command& other) const {
    return role == Role::tenant && other.role == role && other.scope == scope && other.needs_room == needs_room &&
           other.tenant != tenant;
  }
  /// How soon the planner wants its next snapshot.
  Duration wake_after() const {
    if (scope == Scope::branches) return stage == Stage::settled ? kTurnForGraphs : kTurn;
    return is_trial || stage == Stage::profiling ? kTurnWhileMeasuring : kTurn;
  }
};

/// Asks for a group's stored plan, in each turn until there is a Reply.
struct Recall {
  Membership membership;
  Group group;
};

struct Remember {
  Membership membership;
  Group group;
  SearchResult result;
};

/// For the log and the report.
struct Explain {
  enum class Event : std::uint8_t { tried, settled, checked, started_over, backed_off };

  Membership membership;
  Event event = Event::tried;
  Plan plan;
  Progress progress;  ///< Often empty.
  std::string why;
  bool is_best = true;  ///< Of the plans so far.
};

struct Commands {
  std::vector<Command> list;  ///< A stream that has none is left to itself.
  std::vector<Recall> recalls;
  std::vector<Remember> results;
  std::vector<Explain> explanations;
  bool has_credit = false;  ///< What an assignment needs may be made, though that costs time.

  /// Adds one if the tenant has none.
  Command& of(TenantId tenant) {
    const auto found = std::ranges::find(list, tenant, &Command::tenant);
    return found != list.end() ? *found : list.emplace_back(Command{tenant});
  }
};

bool is_sound(const Command& command, std::uint32_t sms);

/// One line, for the log.
std::string describe(const Explain& explanation);

}  // namespace elastic::plan
