#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>

#include "image/elf_file.h"

// The floating-point sums and products in machine code, for sm_70 and later.
namespace elastic::image {

enum class Precision : std::uint8_t { half, single, twice };
enum class Operation : std::uint8_t { add, multiply, fused };

/// How many instructions there are of each kind.
class Arithmetic {
 public:
  std::uint32_t count(Precision precision, Operation operation) const { return counts_[index(precision, operation)]; }
  /// Counts the instructions of some machine code.
  void add(std::string_view code);
  void add(Precision precision, Operation operation) { ++counts_[index(precision, operation)]; }
  bool operator==(const Arithmetic& other) const { return counts_ == other.counts_; }
  /// Whether the instructions also come in the same order and use the same registers.
  bool is_identical_to(const Arithmetic& other) const { return *this == other && digest_ == other.digest_; }

 private:
  static std::size_t index(Precision precision, Operation operation) {
    return 3 * static_cast<std::size_t>(precision) + static_cast<std::size_t>(operation);
  }

  std::array<std::uint32_t, 9> counts_{};
  std::uint64_t digest_ = 0;
};

/// Of a kernel and the functions that it calls, but for the assembler's own routines, such as a division's slow path.
Arithmetic arithmetic_in(const ElfFile& cubin, std::span<const std::string_view> functions);

/// By the line that `.loc` gave an instruction. The cubin must have been assembled with -lineinfo.
std::map<std::uint32_t, Arithmetic> arithmetic_by_line(const ElfFile& cubin);

}  // namespace elastic::image
