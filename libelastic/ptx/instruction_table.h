#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ptx/syntax.h"

// All that the analyses know about single instructions, special registers and the driver's functions.
namespace elastic::ptx {

/// Things that code may do, as bits. A function has those of its instructions and its callees.
using Traits = std::uint32_t;

namespace trait {
inline constexpr Traits kLaunchesKernels = 1U << 0;
inline constexpr Traits kCooperative = 1U << 1;
inline constexpr Traits kDependentLaunch = 1U << 2;
inline constexpr Traits kCommunicates = 1U << 3;
inline constexpr Traits kFunctionPointer = 1U << 4;
inline constexpr Traits kNeedsThreadExit = 1U << 5;  ///< mbarrier, setmaxnreg, bulk copies, `exit` in a callee...
inline constexpr Traits kClusters = 1U << 6;
inline constexpr Traits kSharedMemory = 1U << 7;
inline constexpr Traits kBarrier = 1U << 8;
inline constexpr Traits kSeesWarp = 1U << 9;    ///< Can tell which threads share a warp.
inline constexpr Traits kWarpSync = 1U << 10;   ///< Waits for other lanes.
inline constexpr Traits kAsyncCopy = 1U << 11;  ///< cp.async, without .bulk.
inline constexpr Traits kVolatile = 1U << 12;
inline constexpr Traits kFreshRead = 1U << 13;    ///< May see what another thread writes meanwhile.
inline constexpr Traits kPolls = 1U << 14;        ///< A fresh read of memory that may be global.
inline constexpr Traits kReadsGlobal = 1U << 15;  ///< Any read that a fence would make a poll.
inline constexpr Traits kFence = 1U << 16;
inline constexpr Traits kReadsScratch = 1U << 17;  ///< Memory that may be shared or local.
inline constexpr Traits kWritesScratch = 1U << 18;
inline constexpr Traits kExits = 1U << 19;
inline constexpr Traits kGrowsStack = 1U << 20;
inline constexpr Traits kRecurses = 1U << 21;
inline constexpr Traits kWritesGlobal = 1U << 22;
}  // namespace trait

enum class Role : std::uint8_t {
  unknown,
  compute,  ///< Writes its first operand with a function of the others.
  observe,  ///< Writes its first operand, unless that is an address, with something that may differ by thread.
  effect,   ///< Writes no register.
  load,
  store,
  atomic,
  barrier,           ///< Of the whole block.
  reducing_barrier,  ///< Of the whole block, and gives every thread one result.
  shuffle,
  vote,  ///< Gives every lane of its mask one result.
  branch,
  call,
  leave,
  trap,
};

enum class Space : std::uint8_t { generic, global, shared, local, constant, parameter };

Space space_named(std::string_view keyword);

/// The plain integer operations that the analyses can see through. Only `move` is of any type.
enum class Arithmetic : std::uint8_t {
  none,
  move,
  convert,
  add,
  subtract,
  multiply,
  multiply_add,
  divide,
  shift_left,
  shift_right,
  extract,
  bit_and,
  bit_or,
  bit_xor,
  select,
  compare
};

struct Meaning {
  Role role = Role::unknown;
  Arithmetic arithmetic = Arithmetic::none;
  Space space = Space::generic;
  bool has_member_mask = false;  ///< As its last operand.
  bool reads_carry = false;
  bool writes_carry = false;
  Traits traits = 0;
};

/// Depends on the opcode only.
Meaning meaning_of(const Instruction& instruction);

/// How a special register differs among the threads of a block.
enum class Special : std::uint8_t { uniform, width, column, row, lane, warp, varying };

struct SpecialRegister {
  Special kind = Special::uniform;
  Traits traits = 0;
};

/// Nothing for a register that a rewritten kernel would read differently, or that is unknown.
std::optional<SpecialRegister> special_register(std::string_view name);

/// Whether the driver supplies this function to every module.
bool is_driver_function(std::string_view name);

/// What calling or naming something gives away.
Traits traits_of_symbol(std::string_view name);

}  // namespace elastic::ptx
