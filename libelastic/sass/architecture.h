#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "sass/word.h"

// All that is particular to one generation of machine code. sm_90.cpp is the example.
namespace elastic::sass {

enum class File : std::uint8_t { none, general, uniform, predicate, uniform_predicate, barrier_result };

/// Where an instruction names a register, or several in a row.
struct Field {
  /// These follow the instruction's form. The second and the third source change places in some.
  static constexpr unsigned kSecond = 128;
  static constexpr unsigned kThird = 129;
  static constexpr unsigned kFlexible = 130;
  /// The predicates in the instruction's number, which is a mask.
  static constexpr unsigned kMasked = 131;

  File file = File::none;
  unsigned at = 0;
  unsigned (*count)(Word) = nullptr;  ///< Null for one. With 0 the operand is absent.
};

/// What the analysis or the patcher must know of an instruction, beyond its operands and what it is like in PTX.
enum class Kind : std::uint8_t {
  plain,
  nothing,
  move,
  add,
  multiply_add,
  shift_add,
  shift,
  logic,
  compare,
  special,
  constant,
  load,
  store,
  atomic,
  float_atomic,
  swap,
  texture,  ///< It may write fewer registers than the table says.
  async_copy,
  barrier,
  warp_sync,
  convergence,        ///< Sets a convergence barrier up, at which lanes meet again after a branch.
  moves_convergence,  ///< To or from a register.
  branch,
  indirect_branch,
  call,
  system_call,
  leave_routine,
  exit,
  trap,
};

struct Operation {
  std::uint16_t code;
  std::string_view name;
  std::uint8_t forms;  ///< A bit for each.
  Kind kind;
  std::string_view like;  ///< The PTX opcode that the analyses take it for.
  std::array<Field, 3> writes;
  std::array<Field, 6> reads;
  bool has_variable_latency = false;
  bool is_uniform = false;  ///< It runs once for a warp, and has a uniform guard.
};

struct SpecialRegister {
  std::uint8_t number;
  std::string_view like;
};

/// A word that the driver puts before the parameters.
struct LaunchConstant {
  std::uint16_t offset;
  std::string_view like;  ///< Empty if it is the same in any launch.
};

/// Code that the assembler made from the PTX back end's own passes; see scripts/make_stubs.py.
struct Stubs {
  std::span<const Word> slice;      ///< Finds its block's ids.
  std::span<const Word> first_run;  ///< Takes a seat and a ticket.
  std::span<const Word> next_run;   ///< Goes on with the ticket, takes the next, or leaves.
  unsigned slice_registers = 0;
  unsigned loop_registers = 0;
};

/// The instructions that the patcher writes. Their registers are 0, and they have no guard.
struct Templates {
  Word nop;
  Word branch;
  Word move_number;
  Word move_from_uniform;
  Word move_to_uniform;
  Word uniform_move;
  Word uniform_move_number;
  Word uniform_increment;
  Word is_above_uniform;  ///< Sets the first predicate.
  Word leave_convergence;
  Word warp_sync;
  Word barrier;
  Word commit_copies;  ///< To the first scoreboard.
};

struct Architecture {
  std::uint32_t number;
  std::span<const Operation> operations;
  std::span<const SpecialRegister> special_registers;
  std::span<const LaunchConstant> launch_constants;
  std::uint16_t parameters_offset;
  std::uint32_t reserved_shared_bytes;
  unsigned longest_latency;  ///< In cycles, of any result that the patcher's instructions read.
  Templates templates;
  Stubs stubs;
};

/// Null unless patched code has run on it.
const Architecture* architecture_of(std::uint32_t number);

}  // namespace elastic::sass
