#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "limits/account.h"
#include "limits/events.h"
#include "registry/stream.h"

namespace elastic::limits {

/// Holds launches on the host, so that some streams of one context have work on the GPU for only a share of the time.
/// An event follows each launch. Only a few may be queued, since what is queued cannot be held any more.
class Pacer {
 public:
  /// The time goes into `account`'s usage, if there is one.
  Pacer(CUcontext context, Allowance& allowance, Account* account)
      : allowance_(allowance), account_(account), events_(context) {}

  /// Always returns, even if what is queued waits for this launch.
  void before_launch(std::uint64_t stream, CUstream handle, double share);
  void after_launch(std::uint64_t stream, CUstream handle);

 private:
  struct Mark {
    CUevent event = nullptr;
    std::uint32_t launches = 0;  ///< Since the last. With none, it begins a busy stretch.
    Clock::time_point made_at;
  };

  /// What one stream has queued.
  struct Queue {
    std::deque<Mark> marks;
    std::uint32_t launches = 0;
    std::uint32_t unmarked = 0;
    Clock::time_point moved_at;

    // Of the oldest mark.
    std::uint32_t overflow = 0;     ///< The launches that are allowed, since it may wait for them.
    Seconds held{};                 ///< For so long a launch was last held beside it,
    Clock::time_point released_at;  ///< until then.
  };

  void collect(Clock::time_point now);
  void pass_oldest(Queue& queue, Clock::time_point now);
  bool has_room(Queue& queue, Clock::time_point now);
  Seconds patience() const;

  Allowance& allowance_;
  Account* const account_;
  std::mutex mutex_;
  Events events_;
  std::unordered_map<std::uint64_t, Queue> queues_;  ///< Only those that hold something.
  CUevent busy_until_ = nullptr;                     ///< The latest that has passed.
  Seconds usual_launch_ = Allowance::kTurn;
  Seconds longest_launch_{};
  std::uint32_t least_launches_ = 1;  ///< That the program has been seen to need queued.
};

}  // namespace elastic::limits
