#pragma once

#include <array>
#include <cstdint>

#include "device/share_table.h"

namespace elastic::device {

/// The tickets and seats of one running launch. It is all zeros before the launch, and again after it.
struct Job {
  alignas(128) std::uint32_t claimed;  ///< Units handed out, beyond the seeded ones.
  alignas(128) std::uint32_t retired;  ///< Workers that left because of the share.
  alignas(128) std::uint32_t left;     ///< Workers that are gone; the last one resets the job.
  alignas(128) std::uint32_t open;     ///< The launch's serial while helpers may join it.
  std::uint32_t helpers;  ///< That are inside, or finding out that they are too late. Each counts itself out again.
  alignas(128) std::array<std::uint32_t, kSmIds> seated;  ///< Workers on each SM.
};

/// Dynamic shared memory in which a worker keeps its ticket and its leader's state.
inline constexpr std::uint32_t kControlBytes = 48;

}  // namespace elastic::device
