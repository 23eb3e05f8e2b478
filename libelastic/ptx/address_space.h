#pragma once

#include <cstdint>

#include "ptx/body.h"
#include "ptx/control_flow.h"

namespace elastic::ptx {

/// Where an address may point, as bits.
using Targets = std::uint32_t;

namespace target {
inline constexpr Targets kGlobal = 1;
inline constexpr Targets kLocal = 2;
inline constexpr Targets kReadOnly = 4;
inline constexpr Targets kShared = ~Targets{7};  ///< The function's shared arrays, hashed to a bit each.
inline constexpr Targets kAnywhere = ~Targets{0};
}  // namespace target

/// What a load, store or atomic may reach. Its address is followed back to a variable or a `cvta` where it can be.
Targets targets_of(const Body& body, const ControlFlow& flow, const Step& access);

/// The memory that it reaches, or `generic` if that is not known.
Space space_reached(const Body& body, const ControlFlow& flow, const Step& access);
/// The same for any instruction, given the base of its address or null.
Space space_reached(const Body& body, const ControlFlow& flow, const Step& access, const Value* base);

}  // namespace elastic::ptx
