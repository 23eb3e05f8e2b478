#pragma once

#include <vector>

#include "measure/costs.h"
#include "measure/cupti.h"
#include "plan/plan.h"

// What a stream's costs say about it as a tenant.
namespace elastic::schedule {

/// The kernels that run long enough, on enough blocks, to be worth rewriting; the longest first.
std::vector<measure::Cost*> long_kernels(measure::Costs& costs);

/// Replaces estimates with what CUPTI saw.
void apply_records(measure::Costs& costs, const std::vector<measure::KernelRecord>& records);

/// Once its long kernels are prepared.
plan::Tenant describe_tenant(measure::Costs& costs);

/// For the report.
void record_share(measure::Costs& costs, const plan::Allotment& allotment);

}  // namespace elastic::schedule
