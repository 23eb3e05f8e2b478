#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "image/elf_file.h"

namespace elastic::image {

/// A run of instructions that come from one line.
struct LineOfCode {
  std::uint32_t line = 0;
  std::string_view code;
};

/// What `.debug_line` says, as far as it can be read. The assembler writes DWARF 2.
std::vector<LineOfCode> read_line_table(const ElfFile& cubin);

}  // namespace elastic::image
