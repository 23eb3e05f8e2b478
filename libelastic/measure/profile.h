#pragma once

#include <vector>

#include "measure/costs.h"
#include "plan/profile.h"

// What launches and their costs say about a tenant, in the planner's terms.
namespace elastic::measure {

/// The kernels that run long enough, on enough blocks, to be worth rewriting; the longest first.
std::vector<Cost*> long_kernels(Costs& costs);
/// Whether these take so much of the stream's time that holding them to a share holds the stream to it.
bool are_enough(const std::vector<Cost*>& some, Costs& costs);
/// The long kernel that stands for a stream whose launches can be rewritten. Null if too few of them can.
const Cost* longest_rewritten(Costs& costs);
/// Whether it has a kernel that takes most SMs for long enough to be worth a partition.
bool is_in_the_way(Costs& costs);

/// Fills in what the profile says of its longest-running kernel. `form` is the one that would run, or null.
void describe_launch(plan::Profile& profile, const registry::Kernel& kernel, const registry::Shape& shape,
                     const registry::Form* form);
/// The same for a stream, and all else that its costs tell.
void describe_stream(plan::Profile& profile, Costs& costs);
/// The variants that a kernel's forms give a mechanism that rewrites it.
plan::Offer offer_of_forms(Mode mechanism, const registry::Kernel& kernel, const registry::Shape& shape);

/// Whether this launch ends though its blocks are not all resident at once.
bool ends_on_few_sms(const registry::Kernel& kernel, const registry::Shape& shape);
inline bool can_be_confined(const registry::Kernel& kernel, const registry::Shape& shape) {
  return kernel.is_allowed(Mode::partition) && ends_on_few_sms(kernel, shape);
}

/// What the program's own launch would take of each SM, alone.
plan::Resources resources_asked(const registry::Kernel& kernel, const registry::Shape& shape);

}  // namespace elastic::measure
