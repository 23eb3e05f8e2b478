#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "launch/graphs/graph_copy.h"
#include "measure/note.h"

namespace elastic::launch {

/// Where the planner meets the thread that replays a graph with branches. That thread reads their assignments, and
/// times some replays as laps. Neither waits for the other's calls to the driver.
class BranchShares {
 public:
  static constexpr std::uint32_t kMostLaps = 64;
  using Assignments = std::array<plan::Assignment, kMostBranches>;

  struct Node {
    std::shared_ptr<registry::Kernel> kernel;
    registry::Shape shape;
  };

  struct Setting {
    Assignments wanted{};
    Assignments best{};  ///< For the replays in a deep queue that come after a trial's laps.
    std::uint32_t replays_per_lap = 1;
    std::uint32_t most_laps = 0;  ///< Under way at once.
  };

  struct Lap {
    Assignments assignments{};
    std::uint32_t replays = 1;  ///< That it stands for.
    measure::GpuTime time{};
  };

  BranchShares(std::shared_ptr<registry::Context> context, GraphCopy& graph_copy);
  BranchShares(const BranchShares&) = delete;
  BranchShares& operator=(const BranchShares&) = delete;
  ~BranchShares();

  /// With the executable's mutex held, as are the next two. Empty for the program's own graph.
  const std::optional<Layout>& next(bool is_alone);
  /// Around the replay that `next` was asked about. The second only if the first returns true.
  bool begin_lap(const registry::Stream& stream, CUstream handle);
  void end_lap(CUstream handle);

  /// For the planner, as is the rest. The large nodes of each branch.
  const std::vector<std::vector<Node>>& nodes() const { return nodes_; }
  const std::shared_ptr<registry::Context>& context() const { return context_; }
  std::uint64_t id() const { return id_; }
  std::uint64_t replays() const { return replays_; }
  void set(const Setting& setting);
  /// The laps that have ended since the last call.
  std::vector<Lap> collect();

  std::atomic<bool> is_followed{false};
  std::atomic<bool> was_planned{false};

 private:
  struct Place {
    std::array<CUevent, 2> events{};
    Lap lap;
  };

  void lay_out(const Assignments& assignments);

  const std::shared_ptr<registry::Context> context_;
  const std::uint64_t id_;
  std::vector<std::vector<Node>> nodes_;

  std::mutex mutex_;
  Setting setting_;

  std::array<Place, kMostLaps> places_;
  std::atomic<std::uint32_t> added_{0};
  std::atomic<std::uint32_t> collected_{0};
  std::atomic<std::uint64_t> replays_{0};

  Assignments assignments_{};
  std::optional<Layout> layout_;
  std::uint32_t since_lap_ = 0;
  std::uint32_t in_burst_ = 0;  ///< Replays since all laps were last collected.
  std::uint32_t laps_before_burst_ = 0;
  bool wants_lap_ = false;
};

}  // namespace elastic::launch
