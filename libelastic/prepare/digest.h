#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace elastic::prepare {

inline constexpr std::size_t kDigestLength = 32;

/// A 128-bit hash of a list of texts, in hexadecimal digits.
std::string digest_of(const std::vector<std::string_view>& parts);

bool starts_with_digest(std::string_view name);

}  // namespace elastic::prepare
