#pragma once

#include <optional>
#include <span>

#include "predict/estimate.h"
#include "predict/opcode.h"

namespace elastic::predict {

/// The result of a computing instruction, from its source operands in their order.
Estimate evaluate(const Opcode& opcode, std::span<const Estimate> sources);

/// Whether data is below a floating-point constant of 100,000 or more: it is taken to be, since such a comparison
/// guards a rare path, as that of `sin` for huge angles. Nothing for any other instruction.
std::optional<Estimate> compare_with_huge_constant(const ptx::Instruction& instruction);

}  // namespace elastic::predict
