#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "driver/own_thread.h"
#include "measure/plan_folder.h"
#include "support/options.h"

namespace elastic::measure {

/// The plans of this run and of earlier ones. Files are read and written on a thread of its own, so no caller waits.
class PlanStore {
 public:
  struct Answer {
    bool is_pending = false;                 ///< Ask again soon.
    std::optional<plan::StoredPlan> record;  ///< With its tenants in the question's order.
  };

  /// A record that describes a group, ready to be asked about many times.
  struct Question {
    explicit Question(plan::StoredPlan group) : record(std::move(group)), key(PlanFolder::key_of(record)) {}

    plan::StoredPlan record;
    std::string key;
  };

  explicit PlanStore(const Options& options);

  /// If so, nothing may be tried.
  bool is_frozen() const { return is_frozen_; }

  Answer recall(const Question& question);
  void remember(plan::StoredPlan record);

  /// Writes what is still unwritten.
  void stop();

 private:
  driver::OwnThread::Duration step();
  void write_unwritten();
  void keep(const std::string& key, std::optional<plan::StoredPlan> record);

  const bool is_frozen_;
  const bool uses_files_;
  PlanFolder folder_;

  std::mutex mutex_;
  std::map<std::string, std::optional<plan::StoredPlan>> known_;  ///< Also what is known to have no file.
  std::set<std::string> wanted_;
  std::vector<plan::StoredPlan> unwritten_;

  driver::OwnThread thread_;
};

}  // namespace elastic::measure
