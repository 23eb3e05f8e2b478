#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace elastic {

/// How one launch runs.
enum class Mode : std::uint8_t { native, loop, slice, partition };

inline constexpr std::array kModes = {Mode::native, Mode::loop, Mode::slice, Mode::partition};

constexpr std::string_view name_of(Mode mode) {
  constexpr std::array<std::string_view, kModes.size()> kNames = {"native", "loop", "slice", "partition"};
  return kNames[static_cast<std::size_t>(mode)];
}

}  // namespace elastic
