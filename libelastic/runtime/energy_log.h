#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "registry/clock.h"
#include "report/report.h"
#include "support/energy.h"

namespace elastic::runtime {

/// The energy that GPUs have used since this was made. It starts on all of them, before it is known which are used.
class EnergyLog {
 public:
  EnergyLog() {
    for (const std::string& uuid : meter_.uuids()) {
      if (const std::optional<double> joules = meter_.joules_of(uuid)) first_[uuid] = *joules;
    }
    start_ = registry::Clock::now();
  }

  /// Keeps the last reading if one of them has no counter.
  void read(const std::vector<report::Gpu>& gpus) {
    std::set<std::string> counters;
    for (const report::Gpu& gpu : gpus) counters.insert(gpu.parent_uuid);
    double joules = 0;
    for (const std::string& uuid : counters) {
      const std::optional<double> now = first_.contains(uuid) ? meter_.joules_of(uuid) : std::nullopt;
      if (!now) return;
      joules += *now - first_[uuid];
    }
    if (!gpus.empty()) last_ = {joules, std::chrono::duration<double>(registry::Clock::now() - start_).count()};
  }

  const std::optional<report::Energy>& last() const { return last_; }

 private:
  EnergyMeter meter_;
  std::map<std::string, double> first_;
  registry::Clock::time_point start_;
  std::optional<report::Energy> last_;
};

}  // namespace elastic::runtime
