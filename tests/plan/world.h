#pragma once

// The planner in a closed loop with made-up tenants on a made-up clock. No figure of it is a measurement.

#include <map>
#include <string>
#include <vector>

#include "plan/planner.h"

namespace elastic::plan {

class World {
 public:
  static constexpr std::uint32_t kSms = 32;
  static constexpr Duration kTick = 250us;

  /// How a tenant behaves, and the command that it follows.
  struct Actor {
    Tenant tenant;
    Profile kernel{.occupancy = 8,
                   .block = {256, 0, 0, 0},
                   .offers = {{{Mode::loop}}},
                   .step = 500us,
                   .mean_launch = 500us,
                   .has_long_kernels = true};
    int ticks_to_survey = 4;
    int ticks_to_prepare = 2;
    bool is_stuck = false;
    bool runs_other_kernels = false;  ///< Than its profile has.

    Command command;
    int ticks = 0;
    Duration done{};
    bool counts = false;
  };

  Actor& add(TenantId id);
  void run(Duration length);
  /// Returns whether the first tenant came to that stage in time.
  bool run_until(Stage stage, Duration longest = 5s);
  /// As in a later run: only the stored plans are left.
  void restart();

  double speed_of(const Actor& actor) const;
  std::vector<double> speeds() const;
  Plan plan() const;
  std::size_t count(Explain::Event event) const;
  /// The reason for the last such event.
  std::string why(Explain::Event event) const;

  std::vector<Actor> actors;
  Snapshot snapshot{.now = 1s, .sms = kSms, .sm = {2048, 1, 1, 1}, .starts_quickly = false};
  double gain_from_sharing = 1.8;
  double gain_from_partitions = 1;
  double slowdown = 1;
  Setup setup = Setup::ready;  ///< Of partitions.
  bool records = false;
  /// One thread may keep four launches queued in each tenant: in turn, or whenever one has room.
  enum class Host : std::uint8_t { thread_each, in_turn, polling } host = Host::thread_each;

  Commands commands;
  std::vector<Stage> stages;  ///< Of the first tenant, without repeats.
  std::vector<Explain> explanations;
  std::vector<SearchResult> results;
  std::map<Membership, StoredPlan> store;
  std::uint32_t surveys = 0;
  std::string recording;

 private:
  void tick();
  void feed();
  void obey(Actor& actor);
  void work(Actor& actor);

  std::optional<Planner> planner_{std::in_place};
};

}  // namespace elastic::plan
