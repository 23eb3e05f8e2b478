#pragma once

#include <span>

#include "predict/estimate.h"
#include "predict/opcode.h"

namespace elastic::predict {

/// The result of a computing instruction, from its source operands in their order.
Estimate evaluate(const Opcode& opcode, std::span<const Estimate> sources);

}  // namespace elastic::predict
