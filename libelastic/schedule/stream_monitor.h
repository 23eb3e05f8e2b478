#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "schedule/idle_detector.h"
#include "schedule/partition_request.h"
#include "schedule/peer_link.h"
#include "schedule/preparation.h"
#include "schedule/short_queue.h"

namespace elastic::schedule {

/// Follows the streams of one context that have company, reports them as tenants, and carries out their commands.
class StreamMonitor {
 public:
  StreamMonitor(std::shared_ptr<registry::Context> context, const Services& services, PeerLink& peer_link)
      : context_(std::move(context)),
        services_(services),
        peer_link_(peer_link),
        partitions_(context_, services.preparer) {}
  StreamMonitor(const StreamMonitor&) = delete;
  StreamMonitor& operator=(const StreamMonitor&) = delete;
  ~StreamMonitor();

  /// A turn has these steps, in this order, with the context current.
  void collect(registry::Clock::time_point now);
  std::vector<plan::Tenant> report();
  /// Takes the commands of every process. Returns how soon to look again.
  plan::Duration follow(std::span<const plan::Command> commands, bool has_credit);

  bool has_streams() const { return !members_.empty() && !failed_; }
  bool is_done() const { return members_.empty() && tables_written_; }
  bool has_failed() const { return failed_; }
  bool has_confined_work() const;
  StreamProfile& profile_of(std::uint64_t stream) { return *members_.at(stream).profile; }
  /// For when no table can be written, and nobody would see a stream's rivals leave.
  void clear_assignments();

 private:
  struct Member {
    std::shared_ptr<registry::Stream> stream;
    std::shared_ptr<StreamProfile> profile;
    measure::Probe* probe = nullptr;
    std::uint64_t launches = 0;
    IdleDetector idle_detector;
    ShortQueue short_queue;
    std::vector<measure::Note> finished;
    registry::Clock::time_point last_seen;  ///< Launching, or with a mark still to reach.
    std::uint64_t launched_lately = 0;      ///< Since the last look.
    bool has_work = false;
    bool has_confined_work = false;
    std::uint64_t ranges_before = 0;  ///< Those of the last second, which hold through this one.

    const plan::Command& command() const { return profile->command(); }
    bool is_among_equals() const {
      return command().role == plan::Role::tenant && command().scope == plan::Scope::streams && !command().needs_room;
    }
  };

  // stream_monitor.cpp
  bool has_other_processes() const { return !failed_ && peer_link_.has_company(now_); }
  void enrol();
  measure::Probe* take_probe();
  std::shared_ptr<StreamProfile> profile_for(std::uint64_t stream);
  void release_idle_for(registry::Clock::duration idle);
  void look_at(Member& member);
  void hand_out_notes();

  // stream_commands.cpp
  /// A stream has at most one. Null if it has none.
  Preparation* preparation_of(const StreamProfile& profile);
  void drop_preparation_of(const StreamProfile& profile);
  void prepare();
  bool leaves_room_for(plan::Scope scope) const;
  plan::Assignment assignment_of(const Member& member) const;
  /// In its own process.
  bool has_company(const Member& member) const;
  bool is_held(const Member& member) const;
  bool rests(const Member& member) const;
  void set_pace(Member& member);
  bool runs_long_launch(const Member& member) const;
  const Member* borrower() const;
  void apply();
  plan::Duration regrow();

  std::shared_ptr<registry::Context> context_;
  const Services& services_;
  PeerLink& peer_link_;
  measure::Timeline timeline_;
  registry::Clock::time_point now_;
  registry::Clock::time_point enrolled_at_;
  registry::Clock::time_point ranges_taken_at_;
  bool failed_ = false;

  std::vector<std::unique_ptr<measure::Probe>> probes_;
  std::vector<measure::Probe*> free_probes_;
  std::map<std::uint64_t, Member> members_;
  std::map<std::uint64_t, std::shared_ptr<StreamProfile>> profiles_;  ///< They outlast a stream's pauses.

  std::vector<plan::Command> commands_;
  std::list<Preparation> preparations_;
  PartitionRequest partitions_;
  bool tables_written_ = true;
};

}  // namespace elastic::schedule
