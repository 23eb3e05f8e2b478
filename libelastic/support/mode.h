#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "launch/mechanisms/list.h"

namespace elastic {

/// What a mechanism gives a tenant a share of. A seat is room for one block on an SM.
enum class Divides : std::uint8_t { nothing, seats, time, sms, priority };

#define ELASTIC_ENUMERATOR(name, divides) name,
#define ELASTIC_MODE(name, divides) Mode::name,
#define ELASTIC_NAME(name, divides) #name,
#define ELASTIC_DIVIDES(name, divides) Divides::divides,

/// How one launch runs: as the program made it, or by one of the mechanisms.
enum class Mode : std::uint8_t { native, ELASTIC_MECHANISMS(ELASTIC_ENUMERATOR) };

inline constexpr std::array kModes = {Mode::native, ELASTIC_MECHANISMS(ELASTIC_MODE)};
inline constexpr auto kModeNames = std::to_array<std::string_view>({"native", ELASTIC_MECHANISMS(ELASTIC_NAME)});
inline constexpr std::array kDividedByMode = {Divides::nothing, ELASTIC_MECHANISMS(ELASTIC_DIVIDES)};

#undef ELASTIC_ENUMERATOR
#undef ELASTIC_MODE
#undef ELASTIC_NAME
#undef ELASTIC_DIVIDES

constexpr std::string_view name_of(Mode mode) { return kModeNames[static_cast<std::size_t>(mode)]; }
constexpr Divides divided_by(Mode mode) { return kDividedByMode[static_cast<std::size_t>(mode)]; }

}  // namespace elastic
