#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "peers/board.h"
#include "schedule/host_time.h"
#include "schedule/services.h"

namespace elastic::schedule {

/// One context's dealings with the other processes on its GPU: it posts its tenants, and gets the leader's commands.
/// While it has been there longest, it is the leader. On this side, its own process is 0 and times are its GPU's.
class PeerLink {
 public:
  PeerLink(std::shared_ptr<registry::Context> context, const Services& services)
      : context_(std::move(context)), services_(services) {}

  /// Whether another process has launched within the last second, or still has work.
  bool has_company(registry::Clock::time_point now) const;
  /// A mark of this context that has just been collected.
  void see(measure::GpuTime reached) { host_time_.see(reached, registry::Clock::now()); }

  /// Begins a turn. A context without streams leaves the board.
  void read(registry::Clock::time_point now, bool has_streams);
  bool leads() const { return leads_; }
  const std::vector<plan::Tenant>& others() const { return others_; }
  /// A copy between two launches can wait for all of another process's launch, while its stream looks idle.
  plan::Duration longest_pause() const;

  /// Ends it, with this process's snapshot and what its planner made of that.
  void post(std::span<const plan::Tenant> tenants, std::span<const plan::Command> decided, bool has_confined_work);

  /// The leader's, for every process. Those of another leader are known after `read`.
  const std::vector<plan::Command>& commands() const { return commands_; }
  /// Whether they plan any stream of this context.
  bool is_in_force() const;

 private:
  void add(const plan::Tenant& tenant);
  void explain();
  void leave();

  std::shared_ptr<registry::Context> context_;
  const Services& services_;
  HostTime host_time_;
  bool is_present_ = false;
  bool has_heard_others_ = false;
  bool leads_ = false;

  peers::Message own_;
  std::vector<plan::Tenant> others_;
  std::map<plan::TenantId, peers::StepReader> readers_;
  std::vector<plan::Command> commands_;
  std::vector<plan::Command> explained_;
  plan::Plan explained_plan_;
};

}  // namespace elastic::schedule
