#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "plan/plan.h"

namespace elastic::plan {

/// A point in the space that policies choose from.
struct Division {
  enum class Kind : std::uint8_t { shared_sms, sm_sets };

  Kind kind = Kind::shared_sms;
  std::vector<double> parts;  ///< Of the GPU, by tenant; they sum to 1.
  std::vector<bool> second_form;
  /// With shared SMs, one tenant may keep off a part of them, where the others then run undisturbed.
  std::size_t withdrawn_tenant = 0;
  double withdrawn_part = 0;
  bool exact = false;
  bool urgent = false;
};

Division even_division(const Contest& contest, Division::Kind kind);

/// Gives one tenant `change` more, at the others' cost in proportion. Every tenant keeps something.
Division shifted(Division division, std::size_t tenant, double change);

/// Rounds to whole blocks or whole SMs, so nearby divisions may give the same plan.
Plan to_plan(const Contest& contest, const Division& division);

}  // namespace elastic::plan
