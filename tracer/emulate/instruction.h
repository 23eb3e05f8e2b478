#pragma once

#include <array>
#include <cstdint>

#include "emulate/mappings.h"

namespace elastic::tracer {

/// The general registers in the order of their encoding, then the vector registers, the flags, and all of x87's as one.
using Register = std::uint8_t;
inline constexpr Register kRax = 0, kRcx = 1, kRdx = 2, kRsp = 4, kRsi = 6, kRdi = 7, kR8 = 8, kR9 = 9, kR10 = 10;
inline constexpr Register kFirstVector = 16, kFlags = 32, kX87 = 33, kNoRegister = 34;

enum class Kind : std::uint8_t { move, integer, fp32, fp64, special, branch, jump };

struct MemoryOperand {
  Register base = kNoRegister;
  Register index = kNoRegister;  ///< A vector in a gather.
  std::uint8_t scale = 0;
  std::uint8_t index_bytes = 0;  ///< Of a gather.
  std::uint8_t lanes = 1;        ///< Of a gather.
  std::uint16_t bytes = 0;       ///< Of each lane.
  bool reads = false;
  bool writes = false;
  bool is_thread_local = false;
  std::int64_t offset = 0;
};

/// One of a comparison's sides, or a divisor.
struct Value {
  enum class In : std::uint8_t { nothing, constant, general_register, memory };

  In place = In::nothing;
  Register which = kNoRegister;
  std::uint8_t bytes = 0;
  std::int64_t constant = 0;
};

template <class T, std::size_t kMost>
struct Few {
  std::uint8_t count = 0;
  std::array<T, kMost> items{};

  void add(const T& item) {
    if (count < kMost) items[count++] = item;
  }
  const T* begin() const { return items.data(); }
  const T* end() const { return items.data() + count; }
};

/// What the analyses need to know of an x86-64 instruction.
struct Instruction {
  const char* name = "";
  const char* extension = "";  ///< Such as "AVX512EVEX".
  std::uint8_t length = 0;     ///< 0 if the bytes are no instruction.
  Kind kind = Kind::move;
  std::uint8_t elements = 1;
  std::uint8_t cycles = 1;  ///< Until its result, in round numbers that hold for current cores.
  bool is_vector = false;
  bool is_atomic = false;
  bool repeats_bytes = false;    ///< As `rep movsb`, which the engine runs a byte at a time.
  bool is_counting = false;      ///< An integer sum or comparison, as of counters and addresses.
  bool divides = false;          ///< RAX by `values[0]`.
  bool compares = false;         ///< `values[0]` with `values[1]`.
  bool tests_order = false;      ///< A branch on less or greater.
  bool sides_with_less = false;  ///< Such a branch takes equal values as it does lesser ones.
  Few<Register, 8> sources;
  Few<Register, 4> targets;
  Few<MemoryOperand, 2> memory;
  std::array<Value, 2> values;
};

Instruction decode(Address address);

}  // namespace elastic::tracer
