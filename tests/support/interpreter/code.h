#pragma once

#include <cstdint>
#include <string>
#include <vector>

// PTX with its opcodes decoded and its names resolved.
namespace elastic::interpreter {

constexpr std::uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

struct Type {
  char kind = 'b';  ///< b, u, s or f, as in PTX. A predicate is one bit.
  std::uint8_t bits = 0;

  bool is_signed() const { return kind == 's'; }
  bool is_float() const { return kind == 'f'; }
  unsigned bytes() const { return bits / 8U; }

  /// The low bits of `value`, widened as the type demands.
  std::uint64_t extend(std::uint64_t value) const {
    const bool negative = is_signed() && (value >> (bits - 1) & 1) != 0;
    return negative ? value | ~low_bits(bits) : value & low_bits(bits);
  }
};

enum class Space : std::uint8_t { generic, global, constant, shared, local, param };

// No space starts at 0, and each has its own range, so that an address used in the wrong one is caught.
inline constexpr std::uint64_t kSharedStart = 1024;
inline constexpr std::uint64_t kParamStart = 1U << 20;
inline constexpr std::uint64_t kLocalStart = 1U << 21;
inline constexpr std::uint64_t kConstantSpacing = 1U << 24;
inline constexpr unsigned kWindowShift = 56;

/// Where a space lies among generic addresses.
constexpr std::uint64_t window_of(Space space) {
  return space == Space::global ? 0 : std::uint64_t{static_cast<std::uint8_t>(space)} << kWindowShift;
}

// clang-format off
enum class Action : std::uint8_t {
  // These compute one result from their inputs.
  add, sub, mul, mad, div, rem, min, max, abs, neg, sqrt, rcp, bit_and, bit_or, bit_xor, bit_not, cnot, shl, shr, shf,
  popc, clz, brev, bfind, bfe, bfi, prmt, lop3, selp, cvt, cvta, isspacep, exch, cas, inc, dec,
  // These are invisible to other threads too.
  mov, setp, bra, brx, call, ret, exit, trap, unknown,
  // A thread's turn can end after any of these.
  ld, st, atom, fence, copy_async, commit_copies, wait_copies, barrier, warp_barrier, shfl, vote, redux, activemask,
};

enum class Special : std::uint8_t {
  tid, ntid, ctaid, nctaid, clusterid, nclusterid, cluster_ctaid, cluster_nctaid, cluster_ctarank, cluster_nctarank,
  is_explicit_cluster, laneid, warpid, lanemask_eq, lanemask_lt, lanemask_le, lanemask_gt, lanemask_ge, smid, nsmid,
  clock, dynamic_smem_size,
};

enum class Modifier : std::uint8_t {
  eq, ne, lt, le, gt, ge, lo, ls, hi, hs, unordered, wide, to, left, clamp, shiftamt, rni, rzi, rmi, rpi,
  up, down, bfly, idx, all, any, uni, ballot, arrive, aligned,
};
// clang-format on

struct Value {
  enum class Kind : std::uint8_t { number, reg, special, frame_address, dynamic_shared, sink };

  Kind kind = Kind::number;
  bool negated = false;
  std::uint32_t index = 0;   ///< Of the register, or the Special. For a frame address, the variable's size.
  std::uint64_t number = 0;  ///< The number itself, an offset, or a special register's axis.
  std::uint64_t mask = ~std::uint64_t{0};
};

struct Op {
  Action action = Action::unknown;
  Action combine = Action::unknown;  ///< What an atomic, a reduction or `setp` applies.
  Type type;
  Type source_type;  ///< The second type, or else the first.
  Space space = Space::generic;
  std::uint32_t modifiers = 0;
  Value guard{.number = 1};
  std::vector<Value> outputs;
  std::vector<Value> inputs;
  std::vector<std::uint32_t> targets;  ///< Of a branch, or the routine that is called.
  std::string text;                    ///< The opcode, or why it is unknown.

  bool has(Modifier modifier) const { return (modifiers >> static_cast<unsigned>(modifier) & 1) != 0; }
  void set(Modifier modifier) { modifiers |= 1U << static_cast<unsigned>(modifier); }
};

struct Routine {
  std::string name;
  bool is_kernel = false;
  std::vector<Op> ops;  ///< Empty if it is only declared.
  std::uint32_t registers = 0;
  std::uint32_t frame_bytes = 0;
  std::vector<Value> parameters;  ///< Registers or frame addresses; a kernel's are numbers, with their size as index.
  std::vector<Value> results;
};

}  // namespace elastic::interpreter
