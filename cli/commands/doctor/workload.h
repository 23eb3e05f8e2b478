#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace elastic::cli {

/// Of the two streams of the self-test's program. Speeds are launches a second.
struct WorkloadResult {
  std::array<double, 2> alone{};
  std::array<double, 2> together{};
  std::uint64_t checksum = 0;

  /// One line, in which the program passes it to `elastic doctor`.
  std::string text() const;
  static std::optional<WorkloadResult> from_text(const std::string& text);
};

/// Runs the kernels of self_test.ptx on the first GPU: together, measured after `warm_up`, then each alone.
/// Throws if the driver fails. It may hang with the GPU, so it belongs in a process that can be killed.
WorkloadResult run_workload(std::chrono::milliseconds warm_up);

}  // namespace elastic::cli
