#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "sass/architecture.h"

namespace elastic::sass {

/// The registers of all files are numbered in one row.
using Register = std::uint16_t;
inline constexpr Register kFirstUniform = 256;
inline constexpr Register kUniformRegisters = 63;
inline constexpr Register kFirstPredicate = 320;
inline constexpr Register kFirstUniformPredicate = 328;
inline constexpr Register kBarrierResult = 335;
inline constexpr Register kRegisters = 336;

/// Without registers it is a number: one in the instruction, 0 for the zero register, or 1 for the true predicate.
struct Operand {
  Register first = 0;
  std::uint8_t count = 0;
  std::uint8_t skipped = 0;  ///< A bit for each predicate that a mask leaves out.
  bool is_negated = false;
  std::uint32_t number = 0;

  bool is_number(std::uint32_t value) const { return count == 0 && number == value; }
  bool is_true() const { return count == 0 && !is_negated; }

  template <class Visit>
  void for_each_register(const Visit& visit) const {
    for (unsigned i = 0; i < count; ++i) {
      if (i >= 8 || (skipped >> i & 1) == 0) visit(static_cast<Register>(first + i));
    }
  }
};

/// Its operands are in the order of its operation's fields.
struct Instruction {
  Word word;
  const Operation* operation = nullptr;
  Operand guard;
  std::array<Operand, 3> writes;
  std::array<Operand, 6> reads;

  Kind kind() const { return operation->kind; }
  bool is_jump() const { return kind() >= Kind::branch; }
  /// Whether some threads may pass it by.
  bool is_conditional() const;
  /// Of a load of a constant.
  bool is_indexed() const { return reads[0].count != 0; }
};

class Decoder {
 public:
  explicit Decoder(const Architecture& architecture);

  const Architecture& architecture() const { return architecture_; }
  /// Null if it is not known.
  const Operation* operation_of(Word word) const;
  std::optional<Instruction> decode(Word word) const;

  /// What a read of a special register, or of this word before the parameters, is like in PTX. Nothing if unknown.
  std::optional<std::string_view> special_register_of(Word word) const;
  std::optional<std::string_view> launch_constant_at(std::uint64_t offset) const;

 private:
  const Architecture& architecture_;
  std::array<const Operation*, 512> operations_{};
};

/// In instructions, from the one after a branch or call to its target.
std::int64_t distance_of(Word jump);
Word with_distance(Word jump, std::int64_t distance);

}  // namespace elastic::sass
