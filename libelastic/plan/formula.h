#pragma once

#include <cstddef>
#include <span>

#include "plan/group.h"
#include "support/policy.h"

namespace elastic::plan {

/// What one tenant wants of one resource of an SM.
struct Claim {
  double block = 0;   ///< For one of its blocks.
  double queued = 0;  ///< For as many as its running or next launches would place there.
  double weight = 1;
};

/// How much of one resource the tenant `own` may hold on each SM.
using Formula = double(double capacity, std::span<const Claim> claims, std::size_t own);

namespace formulas {
#define ELASTIC_DECLARE(name) Formula name;
ELASTIC_FORMULAS(ELASTIC_DECLARE)
#undef ELASTIC_DECLARE
}  // namespace formulas

/// Null for a policy that is no formula.
Formula* formula_of(Policy policy);

/// Gives each tenant as many seats on every SM as its scarcest resource allows, and at least one.
Plan plan_by(Formula& formula, const Group& group);

}  // namespace elastic::plan
