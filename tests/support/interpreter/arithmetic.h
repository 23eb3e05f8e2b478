#pragma once

#include <array>
#include <cstdint>

#include "tests/support/interpreter/code.h"

namespace elastic::interpreter {

using Inputs = std::array<std::uint64_t, 4>;

/// Applies `action` with the types and modifiers of `op`. The result is widened as its type demands.
std::uint64_t compute(Action action, const Op& op, const Inputs& inputs);

/// The comparison of a `setp`.
bool compare(const Op& op, std::uint64_t left, std::uint64_t right);

}  // namespace elastic::interpreter
