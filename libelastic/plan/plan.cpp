#include "plan/plan.h"

#include <algorithm>

#include "support/text.h"

namespace elastic::plan {

bool Allotment::serves(const Allotment& wanted) const {
  if (!elastic || !wanted.elastic) return elastic == wanted.elastic;
  return second_form == wanted.second_form && urgent == wanted.urgent &&
         (!exact || (wanted.exact && share == wanted.share));
}

Plan native_plan(const Contest& contest) { return Plan(contest.tenants.size()); }

bool is_native(const Plan& plan) {
  return std::ranges::none_of(plan, [](const Allotment& allotment) { return allotment.elastic; });
}

std::string describe(const Plan& plan) {
  std::string text;
  for (const Allotment& allotment : plan) {
    if (!text.empty()) text += " | ";
    if (!allotment.elastic) {
      text += "native";
      continue;
    }
    text += concat(100 * allotment.share.of_each / device::kWholeSm, "% of ", allotment.share.sms, " SMs",
                   allotment.exact ? ", exact" : "", allotment.second_form ? ", second form" : "",
                   allotment.urgent ? ", urgent" : "");
  }
  return text;
}

}  // namespace elastic::plan
