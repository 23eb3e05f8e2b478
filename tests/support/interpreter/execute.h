#pragma once

#include <cstdint>

#include "tests/support/interpreter/block.h"

namespace elastic::interpreter {

/// Runs a thread until it waits, exits, or has done `effects` things that another thread could notice.
void take_turn(Thread& thread, std::uint32_t effects);

}  // namespace elastic::interpreter
