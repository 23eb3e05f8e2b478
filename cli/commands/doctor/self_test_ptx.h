#pragma once

#include <cstdint>

namespace elastic::cli {

inline constexpr std::uint32_t kOldestArchitecture = 75;

/// The text of self_test.ptx.
extern const char* const kSelfTestPtx;

}  // namespace elastic::cli
