#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "plan/plan.h"

namespace elastic::registry {

class Kernel;

/// What a block takes of an SM, before and after it is rewritten.
struct Enlargement {
  plan::Resources original;
  plan::Resources rewritten;

  /// Whether only the original can start in what is left of an SM.
  bool is_crowded_by(const plan::Resources& left) const;
  auto operator<=>(const Enlargement&) const = default;
};

/// What the launches of a context that may wait leave of each SM. The launch that they wait for may have been sized to
/// fit there, and a larger form of it would never start.
class Leftovers {
 public:
  /// It counts until the kernel is found harmless. Returns whether it is new, and crowds a form that may be queued.
  bool add(const std::shared_ptr<const Kernel>& kernel, const plan::Resources& left);
  /// Before a launch of that form.
  bool admit(const Enlargement& enlargement);

  /// If not, all forms that have been admitted may still run.
  bool crowd_any() {
    if (!may_crowd_) return false;
    const std::lock_guard lock(mutex_);
    return may_crowd_ = find_crowding();
  }

 private:
  bool find_crowding();
  bool crowd(const Enlargement& enlargement) const;

  std::atomic<bool> may_crowd_{false};
  std::mutex mutex_;
  std::map<std::pair<const Kernel*, plan::Resources>, std::weak_ptr<const Kernel>> left_;
  std::set<Enlargement> admitted_;
};

}  // namespace elastic::registry
