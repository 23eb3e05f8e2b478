#include "plan/equal.h"

#include "plan/division.h"

namespace elastic::plan {

Plan equal_plan(const Contest& contest) {
  Division division = even_division(contest, Division::Kind::shared_sms);
  division.exact = true;
  return to_plan(contest, division);
}

}  // namespace elastic::plan
