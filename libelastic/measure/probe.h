#pragma once

#include <cuda.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "measure/note.h"
#include "registry/clock.h"
#include "support/result.h"

namespace elastic::measure {

/// Turns a context's events into times on one axis.
class Timeline {
 public:
  /// Takes a completed event, and may leave another in its place to keep this one as its origin.
  Result<GpuTime> time_of(CUevent& event);

 private:
  CUevent origin_ = nullptr;
  GpuTime origin_time_{};
};

/// Follows one stream's progress: launches leave notes, some with an event, and the planner collects the finished ones.
class Probe {
 public:
  Probe(CUcontext context, std::uint32_t index) : context_(context), index_(index) {}

  /// Among its context's probes; also the number of its stream's share table.
  std::uint32_t index() const { return index_; }

  /// Precedes a launch, with the stream's order held. Now and then it records an event, and the launch is then timed.
  void announce(CUstream stream);

  /// Follows a launch, with the stream's order held. One that is not the `last` of its graph gets no event.
  void add(Note note, CUstream stream, bool last = true);

  /// The launches that have not been collected.
  std::uint32_t depth() const {
    const std::uint32_t collected = collected_.load();
    return added_.load() - collected;
  }
  /// Whether so few launches are queued that they may be sized for today's share.
  bool is_shallow() const { return depth() < shallow_launches.load(); }
  bool is_deep() const { return depth() > std::max(shallow_launches.load(), kAlwaysShallow); }
  /// Whether the next launch is shallow, counted from where the rival's queue ends.
  bool has_company_ahead() const {
    const Probe* other = rival.load();
    const float covered = other == nullptr ? 0 : static_cast<float>(other->depth()) * launches_per_rivals_launch.load();
    return static_cast<float>(depth()) <=
           static_cast<float>(std::max(shallow_launches.load(), kAlwaysShallow)) + covered;
  }

  /// Whether it is paused, or has more than `most_queued` launches, of which the planner will see some end.
  bool is_full() const { return is_paused.load() || (depth() > most_queued.load() && has_pending_marks()); }

  /// Appends the notes up to the last mark that has been reached. Fails once the context has.
  Result<> collect(Timeline& timeline, std::vector<Note>& finished);

  /// For the planner: the launch that is running as far as it knows, or one behind it. Null past the last.
  const Note* queued(std::uint32_t place) const;

  bool has_pending_marks() const { return marks_added_.load() != marks_collected_.load(); }

  /// For the planner: the time from one launch's end to the next one's, when it last had several queued.
  GpuTime period() const { return per_launch_; }
  /// For the planner: how long the launches since the last mark take, if they are like those before it.
  GpuTime unmarked_work() const { return per_launch_ * depth(); }

  /// Drops what is left, once no stream has the probe.
  void clear();

  std::atomic<std::uint32_t> launches_per_mark{1};
  std::atomic<std::uint32_t> shallow_launches{0};
  std::atomic<std::uint32_t> most_queued{0};
  std::atomic<bool> is_paused{false};
  std::atomic<bool> is_held{false};
  /// Set by each launch: something may wait, so the program may be counting on the places in the driver's queue.
  std::atomic<bool> spares_queue{false};
  std::atomic<const Probe*> rival{nullptr};
  std::atomic<float> launches_per_rivals_launch{0};
  std::atomic<std::chrono::microseconds> time_between_waits{};  ///< Zero times no launch.

 private:
  // The driver queues about a thousand launches in a stream.
  static constexpr std::uint32_t kNotes = 2048;
  static constexpr std::uint32_t kEvents = 256;
  // Launches that take turns each need a mark, however deep their queue is.
  static constexpr std::uint32_t kMostEvents = 1024;
  // A stream's first launches are queued before anyone knows that they will be surveyed.
  static constexpr std::uint32_t kEagerMarks = 32;

  // While the queue is spared, the distance between marks doubles after the first few, so that they span half of it.
  // With a report's events they leave room for a thousand launches.
  static constexpr std::uint32_t kSparingMarks = 12;
  static constexpr std::uint32_t kCloseMarks = 3;

  static constexpr std::uint32_t kAlwaysShallow = 4;

  std::uint32_t room() const { return kNotes - depth(); }
  bool try_to_mark(CUstream stream, bool is_due, std::uint32_t most_pending = kEvents);
  void append(Note note);

  CUcontext context_;
  std::uint32_t index_;
  std::array<Note, kNotes> notes_;
  std::array<CUevent, kMostEvents> events_{};  ///< Each is made when it is first needed.

  alignas(64) std::atomic<std::uint32_t> added_{0};
  std::atomic<std::uint32_t> marks_added_{0};
  std::uint32_t unmarked_ = 0;
  registry::Clock::time_point last_mark_;
  std::uint32_t eager_marks_ = kEagerMarks;
  bool gap_ = false;
  bool is_announced_ = false;
  registry::Clock::time_point last_announcement_;

  alignas(64) std::atomic<std::uint32_t> collected_{0};
  std::atomic<std::uint32_t> marks_collected_{0};
  GpuTime last_mark_reached_{};
  GpuTime per_launch_{};
};

}  // namespace elastic::measure
