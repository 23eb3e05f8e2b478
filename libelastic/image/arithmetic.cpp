#include "image/arithmetic.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "image/bytes.h"
#include "image/line_table.h"

namespace elastic::image {
namespace {

/// NVIDIA does not document the encoding. It is what nvdisasm shows for sm_75 to sm_120.
struct Instruction {
  std::uint64_t low;
  std::uint64_t high;

  /// Which of the operands b and c is an immediate, a constant or a uniform register. A register b makes way for it.
  enum Form : std::uint8_t { registers = 1, immediate_c = 2, constant_c = 3, immediate_b = 4, uniform_c = 7 };
  static constexpr std::uint8_t kZeroRegister = 255;

  std::uint32_t opcode() const { return low & 0x1FF; }
  std::uint32_t form() const { return low >> 9 & 7; }
  /// Without immediates and constants, whose places the linker chooses.
  std::string opcode_and_registers() const {
    const std::uint64_t b = form() == registers ? low >> 32 : 0;
    return {static_cast<char>(low), static_cast<char>(low >> 16), static_cast<char>(low >> 24), static_cast<char>(b),
            static_cast<char>(high)};
  }
  bool is_a_zero() const { return (low >> 24 & 0xFF) == kZeroRegister; }
  bool is_b_zero() const { return form() == registers && (low >> 32 & 0xFF) == kZeroRegister; }
  bool is_c_negative_zero() const {
    const bool is_register = form() != immediate_c && form() != constant_c && form() != uniform_c;
    return is_register && (high & 0xFF) == kZeroRegister && (high >> 20 & 1) != 0;
  }
  bool is_b_a_pair_of_ones() const {
    return form() == immediate_b && (low >> 32 == 0x3C003C00 || low >> 32 == 0x3F803F80);
  }
};

enum Opcode : std::uint8_t {
  kFmul = 0x20,
  kFadd = 0x21,
  kFfma = 0x23,
  kDmul = 0x28,
  kDadd = 0x29,
  kDfma = 0x2B,
  kHadd2 = 0x30,
  kHfma2 = 0x31,
  kHmul2 = 0x32,
  kHfma2Mma = 0x35,
};

std::optional<std::pair<Precision, Operation>> arithmetic_of(const Instruction& instruction) {
  using enum Precision;
  using enum Operation;
  // Sums with the zero register move, negate or convert a value, or load an immediate.
  if (instruction.is_a_zero()) return std::nullopt;
  switch (instruction.opcode()) {
    case kFmul: return {{single, multiply}};
    case kFadd: return instruction.is_b_zero() ? std::nullopt : std::optional(std::pair(single, add));
    case kFfma: return {{single, fused}};
    case kDmul: return {{twice, multiply}};
    case kDadd: return {{twice, add}};
    case kDfma: return {{twice, fused}};
    case kHadd2: return instruction.is_b_zero() ? std::nullopt : std::optional(std::pair(half, add));
    case kHmul2: return {{half, multiply}};
    // The assembler spreads halves' sums and products over two units, of which one can only fuse.
    case kHfma2:
    case kHfma2Mma:
      if (instruction.is_c_negative_zero()) return {{half, multiply}};
      return {{half, instruction.is_b_a_pair_of_ones() ? add : fused}};
    default: return std::nullopt;
  }
}

}  // namespace

void Arithmetic::add(std::string_view code) {
  std::string sequence;
  for (std::uint64_t at = 0; const auto instruction = read_at<Instruction>(code, at); at += sizeof(Instruction)) {
    const auto kind = arithmetic_of(*instruction);
    if (!kind) continue;
    add(kind->first, kind->second);
    sequence += instruction->opcode_and_registers();
  }
  // Functions may come in any order.
  if (!sequence.empty()) digest_ += std::hash<std::string>()(sequence);
}

Arithmetic arithmetic_in(const ElfFile& cubin, std::span<const std::string_view> functions) {
  // Unless the code was linked, callees lie at the end of their kernel's section, and have symbols of their own.
  std::map<std::uint32_t, std::string> code_by_section;
  std::vector<Elf64_Sym> routines;
  const ElfFile::Symbols symbols = cubin.symbols();
  for (std::uint64_t at = 0; const auto symbol = read_at<Elf64_Sym>(symbols.records, at); at += sizeof(Elf64_Sym)) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) continue;
    const std::string_view name = string_at(symbols.names, symbol->st_name);
    if (name.find("$__cuda_") != std::string_view::npos) {
      routines.push_back(*symbol);
    } else if (std::ranges::count(functions, name) != 0) {
      code_by_section[symbol->st_shndx] = cubin.contents_of(symbol->st_shndx);
    }
  }
  for (const Elf64_Sym& routine : routines) {
    const auto code = code_by_section.find(routine.st_shndx);
    if (code != code_by_section.end() && slice(code->second, routine.st_value, routine.st_size))
      std::fill_n(code->second.data() + routine.st_value, routine.st_size, '\0');
  }
  Arithmetic arithmetic;
  for (const auto& [section, code] : code_by_section) arithmetic.add(code);
  return arithmetic;
}

std::map<std::uint32_t, Arithmetic> arithmetic_by_line(const ElfFile& cubin) {
  std::map<std::uint32_t, Arithmetic> by_line;
  for (const LineOfCode& each : read_line_table(cubin)) by_line[each.line].add(each.code);
  return by_line;
}

}  // namespace elastic::image
