#include "plan/assignment.h"

#include <algorithm>

#include "support/text.h"

namespace elastic::plan {
namespace {

std::string describe(const Assignment& assignment) {
  if (assignment.is_confined())
    return concat("a ", name_of(assignment.mechanism), " of ", assignment.share.sms, " SMs",
                  assignment.range().keeps_clusters ? " in whole clusters" : "");
  if (!assignment.is_elastic()) return std::string(name_of(assignment.mechanism));
  return concat(
      100 * assignment.share.of_each / device::kWholeSm, "% of ", assignment.share.sms, " SMs",
      assignment.exact ? ", exact" : "", assignment.second_form ? ", second form" : "",
      assignment.urgent ? ", urgent" : "", assignment.resized ? ", resized" : "",
      assignment.slices == kShortSlices ? ", short slices" : "",
      assignment.slices == kLongSlices ? (assignment.has_long_tickets() ? ", long tickets" : ", long slices") : "",
      assignment.leaves_room ? ", leaving room" : "");
}

}  // namespace

bool Assignment::serves(const Assignment& wanted) const {
  if (mechanism != wanted.mechanism) return false;
  if (!is_elastic()) return is_native() || *this == wanted;
  return second_form == wanted.second_form && urgent == wanted.urgent && resized == wanted.resized &&
         slices == wanted.slices && (!exact || wanted.exact) && (reaches_queued() || share == wanted.share);
}

bool is_native(const Plan& plan) { return std::ranges::all_of(plan, &Assignment::is_native); }

std::vector<SmRange> partitions_of(const Plan& plan) {
  std::vector<SmRange> ranges;
  for (const Assignment& assignment : plan) {
    if (assignment.is_confined()) ranges.push_back(assignment.range());
  }
  return ranges;
}

std::string describe(const Plan& plan) {
  std::string text;
  for (const Assignment& assignment : plan) text += concat(text.empty() ? "" : " | ", describe(assignment));
  return text;
}

}  // namespace elastic::plan
