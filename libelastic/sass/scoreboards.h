#pragma once

#include <span>

#include "sass/decode.h"

namespace elastic::sass {

/// Afterwards, waiting for all scoreboards means that no instruction will still read or write a register. A compiler
/// leaves those out that no later code can disturb, such as a kernel's last store; in a loop the next block can.
void count_all_pending(const Decoder& decoder, std::span<Word> code);

}  // namespace elastic::sass
