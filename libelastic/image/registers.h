#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "image/elf_file.h"

namespace elastic::image {

/// The registers of each function, by the index of its symbol.
std::map<std::uint32_t, std::uint32_t> registers_by_symbol(const ElfFile& cubin);

/// The most registers that any function of a cubin takes; 0 if it does not say.
std::uint32_t most_registers_in(std::string_view cubin);

}  // namespace elastic::image
