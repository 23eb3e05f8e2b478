#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/group.h"
#include "plan/progress.h"
#include "plan/search.h"
#include "support/result.h"

namespace elastic::plan {

/// Launches of one kernel, on grids of about one size.
struct KernelSketch {
  std::string name;
  std::uint64_t blocks = 1;
  std::uint32_t threads = 1;
  double microseconds = 1;  ///< Of one launch alone, or of all its launches in one replay of a graph.
  std::uint32_t launches = 1;

  /// What stays the same from run to run.
  std::string identity() const;
};

struct TenantSketch {
  std::vector<KernelSketch> kernels;
  Goals goals;
  std::uint32_t launches_per_step = 1;
  bool can_be_elastic = false;
  Assignment assignment;
  double progress = 0;
};

/// A group and the plan that won it. With only its kind, GPU, kernels and goals, it asks for one.
struct StoredPlan {
  enum class Kind : std::uint8_t { streams, room, branches, processes, stream };

  Kind kind = Kind::streams;
  std::string gpu;
  std::uint32_t sms = 0;
  std::vector<TenantSketch> tenants;
  Baseline baseline;
  std::uint32_t searches = 1;   ///< How many in a row have ended with a plan like this: native, or not.
  bool is_provisional = false;  ///< It comes from a quick search.

  /// The same for the same group, in whatever order its tenants and kernels come.
  std::string identity() const;
  Plan plan() const;
  Progress progress() const;

  /// With its tenants in the order of another record of the same identity.
  StoredPlan in_order_of(const StoredPlan& other) const;

  /// Whether the same tenants can be elastic as when the plan was made, and its partitions can be had.
  bool suits(const Group& group) const;
  void set_outcome(const Group& group, const SearchResult& result);
};

std::string to_json(const StoredPlan& record);

/// Empty for a record of a later version, which must be left alone.
Result<std::optional<StoredPlan>> stored_plan_from_json(std::string_view text);

}  // namespace elastic::plan
