#pragma once

#include "sass/survey.h"
#include "support/mode.h"

namespace elastic::sass {

/// The ids are kept in uniform registers that the kernel leaves free, which costs no occupancy.
bool has_registers_for(const Survey& survey, Mode mode);

/// The kernel as a slice or a loop, with a device::LaunchRecord as its last parameter. Its eligibility must allow that.
Kernel patch(const Decoder& decoder, const Kernel& original, const Survey& survey, Mode mode);

}  // namespace elastic::sass
