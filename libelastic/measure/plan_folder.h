#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "plan/stored_plan.h"

namespace elastic::measure {

/// Plans on disk, a file for each group. Any number of processes may share the folder. If it is of no use, there is
/// one warning and nothing is found.
class PlanFolder {
 public:
  static constexpr std::size_t kMostPlans = 4096;

  /// Touches no file. The folder is `plans` in the cache, and is used only if that can be trusted.
  explicit PlanFolder(std::string cache, std::size_t most_plans = kMostPlans)
      : cache_(std::move(cache)), most_plans_(most_plans) {}

  /// Names the file of a record's group.
  static std::string key_of(const plan::StoredPlan& record);

  std::optional<plan::StoredPlan> read(const std::string& key);
  void write(const plan::StoredPlan& record);

 private:
  /// Empty if the folder cannot be used.
  std::string file_of(const std::string& key);
  void evict() const;

  std::string cache_;
  std::string path_;  ///< Once the cache has been checked.
  std::size_t most_plans_;
};

}  // namespace elastic::measure
