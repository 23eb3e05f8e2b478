#include "ptx/syntax.h"

#include <charconv>
#include <limits>

namespace elastic::ptx {
namespace {

std::uint32_t leading_number(std::string_view text) {
  std::uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// 0 for opaque types and predicates.
std::uint64_t bytes_of_type(std::string_view type) {
  const std::size_t digits = type.find_first_of("0123456789");
  if (digits == std::string_view::npos) return 0;
  const std::uint64_t bytes = leading_number(type.substr(digits)) / 8;
  return type.ends_with("x2") ? 2 * bytes : bytes;
}

}  // namespace

std::string_view Instruction::operation() const { return std::string_view(opcode).substr(0, opcode.find('.')); }

bool Instruction::has(std::string_view modifier) const {
  for (std::size_t at = opcode.find(modifier); at != std::string::npos; at = opcode.find(modifier, at + 1)) {
    const std::size_t end = at + modifier.size();
    if (end == opcode.size() || opcode[end] == '.' || opcode[end] == ':') return true;
  }
  return false;
}

std::uint64_t Variable::bytes() const {
  std::uint64_t total = bytes_of_type(type) * lanes;
  for (const std::uint64_t dimension : dimensions) {
    if (__builtin_mul_overflow(total, dimension, &total)) return std::numeric_limits<std::uint64_t>::max();
  }
  return total;
}

std::uint32_t Module::architecture() const {
  for (const std::string_view target : targets) {
    if (target.starts_with("sm_") || target.starts_with("compute_")) {
      return leading_number(target.substr(target.find('_') + 1));
    }
  }
  return 0;
}

}  // namespace elastic::ptx
