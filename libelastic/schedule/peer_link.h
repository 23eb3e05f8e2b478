#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "peers/board.h"
#include "schedule/council.h"
#include "schedule/envoy.h"
#include "schedule/host_time.h"
#include "schedule/idle_detector.h"
#include "schedule/partition_request.h"

namespace elastic::schedule {

/// One context's dealings with the other processes on its GPU: it posts what its streams do, and follows the leader's
/// ruling. While it has been there longest, it is the leader.
class PeerLink {
 public:
  /// One of the context's streams, as its watch sees it.
  struct Member {
    const registry::Stream& stream;
    const measure::Probe& probe;
    std::span<const measure::Note> finished;
    bool has_work;
    const IdleDetector& idle_detector;
    Traits traits;
  };

  /// The context must have a board.
  PeerLink(std::shared_ptr<registry::Context> context, const Services& services, Budget& budget);
  PeerLink(const PeerLink&) = delete;
  PeerLink& operator=(const PeerLink&) = delete;

  /// Whether another process has launched within the last second, or still has work.
  bool has_company(registry::Clock::time_point now) const;

  void take_turn(registry::Clock::time_point now, const std::vector<Member>& members, bool tables_written);

  /// Whether the context's streams are planned together with another process's.
  bool is_in_force() const { return context_->is_delegated; }
  /// Whether a plan may yet come that changes the context's launches, or its own needs their queue shallow.
  bool wants_short_queues() const;
  bool is_measuring() const;
  /// Whether the ruling has any, in whichever process.
  bool has_guests() const;
  /// Null for a stream that the ruling does not name.
  const Envoy* envoy_of(std::uint64_t stream) const;
  std::chrono::microseconds time_between_waits() const;

 private:
  peers::Message gather(const std::vector<Member>& members, bool tables_written, peers::Time longest_pause);
  bool make_room_for_envoy();
  peers::Ruling lead(const std::vector<peers::Message>& messages);
  void convene(const Assembly& assembly);
  void follow(peers::Ruling ruling, const std::vector<peers::Message>& messages);
  void see_to_partitions();
  void record(const peers::Ruling& ruling);
  void leave();

  std::shared_ptr<registry::Context> context_;
  const Services& services_;
  peers::Board& board_;
  Council::Setting setting_;
  peers::Sender sender_;
  HostTime host_time_;
  registry::Clock::time_point now_;
  bool has_heard_others_ = false;

  std::map<std::uint64_t, Envoy> envoys_;
  peers::Ruling ruling_;
  std::map<peers::Name, peers::MarkReader> rivals_marks_;
  plan::Plan recorded_plan_;
  PartitionRequest partitions_;

  std::map<Assembly, Council> councils_;
  Council* council_ = nullptr;
};

}  // namespace elastic::schedule
