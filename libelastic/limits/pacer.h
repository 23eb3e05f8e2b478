#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "limits/account.h"
#include "limits/events.h"
#include "limits/launch_times.h"

namespace elastic::limits {

/// Holds launches on the host, so that some streams of one context have work on the GPU for only a share of the time.
/// An event follows each launch, or each few brief ones. Only a little may be queued, since what is queued cannot be
/// held any more.
class Pacer {
 public:
  /// The time goes into `account`'s usage, if there is one.
  Pacer(CUcontext context, Allowance& allowance, Account* account)
      : allowance_(allowance), account_(account), events_(context) {}

  /// Always returns, even if what is queued waits for this launch.
  void before_launch(std::uint64_t stream, CUstream handle, const Work& work, double share);
  void after_launch(std::uint64_t stream, CUstream handle, const Work& work);
  /// Counts what has ended, unless a launch is doing so.
  void catch_up();

 private:
  struct Mark {
    CUevent event = nullptr;
    std::uint32_t launches = 0;  ///< Since the last. With none, it begins a busy stretch.
    Clock::time_point made_at;
    Work work;
    Seconds expected{};
    Seconds surely_takes{};  ///< Of the whole GPU.
    Seconds launching{};     ///< For so long after its stretch began, the GPU waited for the launch call.
    Seconds stalled{};       ///< For so long no mark had passed, when a launch that was held for long went on.
    Seconds ran_alone{};     ///< Between other streams' busy stretches.
  };

  /// What one stream has queued.
  struct Queue {
    std::deque<Mark> marks;
    std::uint32_t launches = 0;
    std::uint32_t unmarked = 0;
    Seconds grouped{};           ///< Expected of the brief launches that have no mark yet.
    Work group{Work::kGroup};    ///< Those, as one.
    bool may_group = false;      ///< The launch that is being made.
    std::uint32_t overflow = 0;  ///< The launches that are allowed, since its oldest may wait for them.
    Clock::time_point moved_at;
    Seconds busy_before{};  ///< `busy_` when its oldest could begin.

    Seconds expected() const;
  };

  void collect(Clock::time_point now);
  void note_beginning(const Mark& mark, Seconds gap, Clock::time_point now);
  void pass_oldest(Queue& queue, Clock::time_point now);
  void spend(Seconds time, Clock::time_point launched_at);
  void add_mark(Queue& queue, CUstream handle, const Work& work, Clock::time_point now);
  bool has_room(Queue& queue, Clock::time_point now);
  bool is_far_ahead(Clock::time_point now) const;
  Seconds patience() const;

  Allowance& allowance_;
  Account* const account_;
  std::mutex mutex_;
  Events events_;
  LaunchTimes times_;
  std::unordered_map<std::uint64_t, Queue> queues_;  ///< Only those that hold something.
  CUevent busy_until_ = nullptr;                     ///< The latest that has passed.
  Clock::time_point busy_until_on_host_;             ///< An estimate of when that was.
  Seconds busy_{};                                   ///< For so long any stream has had work.
  Seconds estimated_{};                              ///< Of the time after `busy_until_`, and already spent.
  Clock::time_point passed_at_;
  Seconds longest_launch_{};
  std::uint32_t least_launches_ = 1;  ///< That the program has been seen to need queued in a stream.
};

}  // namespace elastic::limits
