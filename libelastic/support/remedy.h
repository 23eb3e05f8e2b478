#pragma once

#include <cstdint>
#include <string>

#include "support/reason.h"

namespace elastic {

/// What a user can do about a reason, in a sentence or two; empty for Reason::none. `can_be_confined` says that the
/// kernel may run in a partition.
std::string remedy_for(Reason reason, std::uint32_t architecture, bool can_be_confined);

}  // namespace elastic
