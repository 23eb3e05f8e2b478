#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace elastic::image {

/// PTX is the last format that is tried.
inline constexpr std::string_view kUnknownFormat = "not an executable, shared library, fat binary, cubin or PTX";

struct Target {
  std::uint32_t architecture = 0;
  char suffix = 0;
};

/// Reads a name such as "sm_90a" or "compute_90".
std::optional<Target> target_named(std::string_view name);

/// Whether the text starts, comments aside, with `.version`.
bool starts_as_ptx(std::string_view text);

/// What the `.target` directive at the top of a PTX module says.
std::optional<Target> target_of(std::string_view ptx);

/// Takes the next word or punctuation mark off the front of PTX, skipping comments. It is empty at the end.
std::string_view take_token(std::string_view& ptx);

}  // namespace elastic::image
