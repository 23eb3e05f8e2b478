#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace elastic::property {

/// Each thread waits `number` cycles, then adds its index plus one to out[block]. With `through_shared_memory` it
/// learns the block from another thread, and needs a word of dynamic shared memory.
std::string counting_module(bool through_shared_memory);

/// Names the blocks that did not run exactly once; empty if there are none.
std::string find_miscounts(std::span<const std::uint32_t> counts, std::uint64_t block_threads);

}  // namespace elastic::property
