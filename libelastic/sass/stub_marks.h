#pragma once

#include <cstdint>
#include <string_view>

// What stands in a stub for the things that only the patcher knows.
namespace elastic::sass::mark {

/// A read of this gives the address at which dynamic shared memory starts.
inline constexpr std::string_view kSharedStart = "%ctaid.z";

/// A store of four words to this shared address hands them over, and enters the kernel's own code.
inline constexpr std::uint32_t kHandOver = 0xabc0;

}  // namespace elastic::sass::mark
