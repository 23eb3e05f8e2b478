#pragma once

#include <cstdint>
#include <string_view>

namespace elastic {

/// What a kernel's elastic forms are made from.
enum class Route : std::uint8_t { none, ptx, machine_code };

constexpr std::string_view name_of(Route route) {
  return route == Route::ptx ? "ptx" : route == Route::machine_code ? "machine_code" : "";
}

constexpr std::string_view words_for(Route route) {
  return route == Route::ptx ? "PTX" : route == Route::machine_code ? "machine code" : "-";
}

}  // namespace elastic
