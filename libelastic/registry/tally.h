#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "report/report.h"
#include "support/mode.h"
#include "support/reason.h"

namespace elastic::registry {

/// What became of all kernels of one name. It outlives their modules and contexts.
struct Tally {
  std::string name;
  bool is_reported = false;  ///< If not, launches are spared the counting.
  std::array<std::atomic<std::uint64_t>, kModes.size()> launches{};
  std::atomic<Reason> last_reason{Reason::none};

  void count(Mode mode, std::uint32_t times = 1) {
    launches[static_cast<std::size_t>(mode)].fetch_add(times, std::memory_order_relaxed);
  }

  void count_native(Reason reason, std::uint32_t times = 1) {
    count(Mode::native, times);
    if (last_reason.load(std::memory_order_relaxed) != reason) last_reason.store(reason, std::memory_order_relaxed);
  }

  /// Guards the rest, which no launch but a kernel's first touches.
  std::mutex mutex;
  std::string missing_modes;
  Reason against_rewriting = Reason::none;
  Reason against_loop = Reason::none;
  Route route = Route::none;
  bool can_be_confined = false;
  std::uint32_t architecture = 0;
  /// By mode: the time of the launches that were timed or estimated, and how many they are.
  std::array<double, kModes.size()> seconds{};
  std::array<std::uint64_t, kModes.size()> launches_in_seconds{};
  std::optional<report::Occupancy> occupancy;
  std::optional<report::Load> load;
  std::optional<report::Share> share;
  std::vector<std::uint64_t> streams;
};

class Tallies {
 public:
  explicit Tallies(bool are_reported) : are_reported_(are_reported) {}

  Tally& of(const std::string& name);
  std::vector<report::Kernel> summary();

 private:
  bool are_reported_;
  std::mutex mutex_;
  std::map<std::string, Tally> by_name_;
};

}  // namespace elastic::registry
