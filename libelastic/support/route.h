#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace elastic {

/// What a kernel's elastic forms are made from.
enum class Route : std::uint8_t { none, ptx, machine_code };

inline constexpr std::array<std::string_view, 3> kRouteNames = {"", "ptx", "machine_code"};

constexpr std::string_view name_of(Route route) { return kRouteNames[static_cast<std::size_t>(route)]; }

constexpr std::string_view words_for(Route route) {
  return route == Route::ptx ? "PTX" : route == Route::machine_code ? "machine code" : "-";
}

}  // namespace elastic
