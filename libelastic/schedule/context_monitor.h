#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "measure/probe.h"
#include "registry/registry.h"
#include "schedule/idle_detector.h"
#include "schedule/peer_link.h"
#include "schedule/rivalry.h"
#include "schedule/short_queue.h"

namespace elastic::schedule {

/// Follows the streams of one context, finds out which are busy together, and carries out their rivalry's plan, or
/// that of the processes which share the GPU.
/// Everything here needs Registry::lifetimes() held.
class ContextMonitor {
 public:
  ContextMonitor(std::shared_ptr<registry::Context> context, const Services& services);
  ContextMonitor(const ContextMonitor&) = delete;
  ContextMonitor& operator=(const ContextMonitor&) = delete;
  ~ContextMonitor();

  /// Returns how soon it wants its next turn, or nothing if its streams are alone again.
  std::optional<registry::Clock::duration> take_turn();

  const registry::Context& context() const { return *context_; }

 private:
  struct Member {
    std::shared_ptr<registry::Stream> stream;
    measure::Probe* probe = nullptr;
    std::uint64_t launches = 0;
    IdleDetector idle_detector;
    ShortQueue short_queue;
    std::vector<measure::Note> finished;
    registry::Clock::time_point last_seen;  ///< Launching, or with a mark still to reach.
    bool has_work = false;
    bool is_surveyed = false;
    std::uint64_t ranges_before = 0;  ///< Those of the last second, which hold through this one.
  };

  /// Where a member takes part.
  struct Role {
    Rivalry* rivalry = nullptr;
    std::size_t tenant = 0;
  };

  void enrol();
  measure::Probe* take_probe();
  void release_idle_for(registry::Clock::duration idle);
  Result<> collect();
  Traits traits_of(const Member& member) const;
  bool has_other_processes() const { return peer_link_ && !failed_ && peer_link_->has_company(now_); }
  bool is_delegated() const { return peer_link_ && peer_link_->is_in_force(); }
  bool wants_short_queues() const;
  void meet_other_processes();
  void choose_rivalries();
  void enter(Rivalry*& current, Cast cast);
  Role role_of(std::uint64_t stream) const;
  bool is_guest(const Member& member) const { return room_ != nullptr && member.stream->priority < lowest_priority_; }
  void advance(Rivalry& rivalry);
  plan::Assignment assignment_between_rivalries(const Member& member) const;
  plan::Assignment assignment_of(const Member& member, Role role, const Envoy* envoy) const;
  void set_pace(Member& member, Role role, const Envoy* envoy);
  device::Share share_of(const Member& member, const plan::Assignment& assignment, bool borrows) const;
  bool runs_long_launch(const Member& member) const;
  const Member* borrower() const;
  void apply();
  registry::Clock::duration regrow();

  std::shared_ptr<registry::Context> context_;
  const Services& services_;
  Budget budget_;
  measure::Timeline timeline_;
  registry::Clock::time_point now_;
  registry::Clock::time_point enrolled_at_;
  registry::Clock::time_point ranges_taken_at_;
  bool failed_ = false;

  std::vector<std::unique_ptr<measure::Probe>> probes_;
  std::vector<measure::Probe*> free_probes_;
  std::map<std::uint64_t, Member> members_;

  std::map<Cast, Rivalry> rivalries_;
  Rivalry* rivalry_ = nullptr;  ///< Of the streams that nobody outranks.
  Rivalry* room_ = nullptr;     ///< Of those of the lowest priority, while any of a higher one is in use.
  int lowest_priority_ = 0;
  bool has_guests_ = false;
  bool tables_written_ = true;

  std::optional<PeerLink> peer_link_;
};

}  // namespace elastic::schedule
