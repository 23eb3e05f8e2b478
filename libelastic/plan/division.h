#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "plan/group.h"

namespace elastic::plan {

/// How a tenant's kernels are launched, whatever its share.
struct Manner {
  bool second_form = false;
  bool resized = false;
  bool native = false;  ///< It takes what the others leave, and pays nothing for a loop.
  Slices slices = kUsualSlices;
  std::optional<Mode> mechanism;  ///< If not the first that is offered. A native tenant's gives it priority.
};

/// A point in the space that `auto` chooses from.
struct Division {
  enum class Kind : std::uint8_t { shared_sms, sm_sets, mixture, partitions };

  Kind kind = Kind::shared_sms;
  std::vector<double> parts;  ///< Of the GPU, by tenant; they sum to 1.
  std::vector<Manner> manners;
  /// In a mixture, the tenants that share each set of SMs.
  std::vector<std::vector<std::size_t>> sets;
  /// With shared SMs, one tenant may keep off a part of them, where the others then run undisturbed.
  std::size_t withdrawn_tenant = 0;
  double withdrawn_part = 0;
  bool exact = false;
  bool urgent = false;
  bool keeps_clusters = false;  ///< Of partitions.
};

/// Parts in proportion to the weights. What a cap cuts off goes to the others.
Division even_division(const Group& group, Division::Kind kind);

/// Even parts of every SM, with the launches that are likeliest to suit.
Division evenly_shared(const Group& group);

/// Deals the tenants into sets so that each gets both ends of `order`.
Division mixture_of(const Group& group, const std::vector<std::size_t>& order, std::size_t sets);

/// Whether each tenant can have a seat beside those that it shares SMs with.
bool fits(const Group& group, const Division& division);

/// Gives one tenant `change` more, at the others' cost in proportion. Every tenant keeps something.
Division shifted(Division division, std::size_t tenant, double change);

/// Multiplies each part by its factor, and scales them to sum to 1 again.
Division scaled(Division division, const std::vector<double>& factors);

/// Rounds to whole blocks or whole SMs, so nearby divisions may give the same plan.
Plan to_plan(const Group& group, const Division& division);

}  // namespace elastic::plan
