#pragma once

#include <cstdint>

#include "predict/pipe.h"
#include "predict/serial_cost.h"
#include "ptx/syntax.h"

namespace elastic::predict {

/// What addresses and loop counters are computed with.
enum class Operation : std::uint8_t {
  opaque,
  copy,
  add,
  subtract,
  multiply,
  multiply_add,
  divide,
  remainder,
  least,
  most,
  negate,
  magnitude,
  bit_not,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  extract,
  insert,
  select,
  compare
};

enum class Relation : std::uint8_t { equal, unequal, less, at_most, greater, at_least };

/// How an instruction names the memory that it reads or writes.
enum class Traffic : std::uint8_t {
  none,
  plain,     ///< By an address and a type.
  texture,   ///< By coordinates, in a format that the PTX does not show.
  surface,   ///< By coordinates and a type.
  copy_in,   ///< A few bytes, from global to shared memory.
  bulk_in,   ///< The same, of any size.
  bulk_out,  ///< From shared to global memory.
  fragment,  ///< A warp's matrix, by an address and a stride.
};

struct Type {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, predicate, other };

  Kind kind = Kind::other;
  std::uint32_t bits = 32;

  /// The low bits of a number, extended to 64 as the type demands.
  std::uint64_t extended(std::uint64_t number) const;
};

/// An opcode, taken apart.
struct Opcode {
  Operation operation = Operation::opaque;
  Relation relation = Relation::equal;
  Type result;
  Type source;
  bool takes_high_half = false;
  std::uint32_t elements = 1;  ///< 4 for .v4.
  Traffic traffic = Traffic::none;
  Mix mix;
  SerialCost serial_cost;

  std::uint32_t element_bytes() const { return (source.bits + 7) / 8; }
};

Opcode opcode_of(const ptx::Instruction& instruction);

}  // namespace elastic::predict
