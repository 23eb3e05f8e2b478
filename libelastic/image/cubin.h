#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "image/elf_file.h"
#include "image/image.h"
#include "support/result.h"

namespace elastic::image {

/// The machine code and, if the assembler left a whole copy of it, the PTX.
Result<Unit> read_cubin(const ElfFile& cubin);

bool defines_kernel(const Elf64_Sym& symbol);

/// The kernels that a cubin defines.
Result<std::vector<std::string>> kernels_in(const ElfFile& cubin);

/// What each of them takes, in the same order.
std::vector<Usage> usages_in(const ElfFile& cubin);

/// The registers of each function, by the index of its symbol.
std::map<std::uint32_t, std::uint32_t> registers_by_symbol(const ElfFile& cubin);

/// The most registers that any function of a cubin takes; 0 if it does not say.
std::uint32_t most_registers_in(std::string_view cubin);

/// Whether the bytes are a cubin that has this symbol.
bool has_symbol(std::string_view cubin, std::string_view name);

/// The assembler's options, if it recorded them.
std::string_view assembler_options_of(const ElfFile& cubin);

/// Whether it records that no linker made it, but the release of the assembler that made the other's code.
bool is_whole_program_by_assembler_of(const ElfFile& cubin, const ElfFile& other);

/// The architecture of the PTX that a cubin was assembled from, or 0.
std::uint32_t source_architecture_of(const ElfFile& cubin);

}  // namespace elastic::image
