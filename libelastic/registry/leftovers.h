#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "plan/profile.h"

namespace elastic::registry {

class Kernel;

/// What a block takes of an SM, before and after it is rewritten.
using Enlargement = std::pair<plan::Resources, plan::Resources>;

/// What the launches of a context that may wait leave of each SM. The launch that they wait for may have been sized to
/// fit there, and a larger form of it would never start.
class Leftovers {
 public:
  struct Launch {
    std::shared_ptr<const Kernel> kernel;
    std::uint64_t queue;  ///< Launches of different queues, such as streams, may be on an SM together.
    plan::Resources taken;
    plan::Resources of_sm;
  };

  /// It counts until the kernel is found harmless. Returns whether it is new, and crowds a form that may be queued.
  bool add(const Launch& launch);
  /// Before a launch of that form.
  bool admit(const Enlargement& enlargement);

  /// If not, all forms that have been admitted may still run.
  bool crowd_any() {
    if (!may_crowd_) return false;
    const std::lock_guard lock(mutex_);
    forget_harmless();
    return may_crowd_ = crowded_among_admitted() != 0;
  }

 private:
  struct Waiter {
    std::weak_ptr<const Kernel> kernel;
    std::set<std::uint64_t> queues;
  };

  void forget_harmless();
  std::size_t crowded_among_admitted();
  bool crowd(const Enlargement& enlargement);
  const std::set<plan::Resources>& possible_leftovers();

  std::atomic<bool> may_crowd_{false};
  std::mutex mutex_;
  plan::Resources of_sm_{};
  std::map<std::pair<const Kernel*, plan::Resources>, Waiter> waiters_;
  std::size_t forgets_at_ = 0;
  std::set<Enlargement> admitted_;

  /// These follow from the waiters, and are emptied when they change.
  std::set<plan::Resources> left_;
  std::map<Enlargement, bool> is_crowded_;
};

}  // namespace elastic::registry
