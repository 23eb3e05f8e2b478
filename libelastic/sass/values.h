#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "sass/routines.h"

namespace elastic::sass {

using Registers = std::bitset<kRegisters>;

/// The registers that a routine takes and gives.
struct Interface {
  std::vector<Register> arguments;
  std::vector<Register> results;
};

/// Tells apart the values that a routine keeps in one register: writes are of one value only if they reach one read.
/// It also finds the computations that decide nothing, which the analyses can do without.
///
/// Walk the blocks in order. Enter each, and write the registers that `for_each_write` gives, for each instruction that
/// is needed.
class Values {
 public:
  using Number = std::uint32_t;
  static constexpr Number kNone = ~Number{0};

  /// `callees` has an entry for each of the routines before this one.
  Values(std::span<const Instruction> code, const Routines& routines, std::span<const Interface> callees);

  const Interface& interface() const { return interface_; }
  Number count() const { return static_cast<Number>(parents_.size()); }
  bool is_needed(std::uint32_t at) const { return is_needed_[at]; }
  /// A store's, which the analyses follow only through a loop.
  bool needs_data(std::uint32_t at) const { return !is_store(at) || is_in_loop_[at]; }

  void enter(std::uint32_t block);
  /// kNone if no write can reach here.
  Number in(Register reg) { return current_[reg] == kNone ? kNone : root_of(current_[reg]); }
  Number write(Register reg) {
    current_[reg] = next_write_++;
    return in(reg);
  }

  template <class Visit>
  void for_each_write(std::uint32_t at, const Visit& visit) const {
    for (const Operand& operand : code_[at].writes) operand.for_each_register(visit);
    if (const Interface* callee = callee_at(at)) std::ranges::for_each(callee->results, visit);
  }
  const Interface* callee_at(std::uint32_t at) const;
  /// Whether what a register held may outlive its write, and be read.
  bool keeps_old_values(std::uint32_t at) const { return keeps_old_values_[at]; }

 private:
  bool is_store(std::uint32_t at) const { return code_[at].kind() == Kind::store; }
  void find_loops();
  void find_live_registers();
  void go_back_over(std::uint32_t at, Registers& live);
  void join_across_blocks();
  Number root_of(Number value);

  std::span<const Instruction> code_;
  const Routines& routines_;
  const Routine& routine_;
  std::span<const Interface> callees_;
  Interface interface_;
  std::vector<bool> is_needed_;
  std::vector<bool> keeps_old_values_;
  std::vector<bool> is_in_loop_;
  /// By register, within a block: the one guard of all its reads that follow, or 0.
  std::array<std::uint16_t, kRegisters> only_guards_{};
  std::vector<Registers> live_;       ///< At each block's start.
  std::vector<Number> first_values_;  ///< By block: those of its live registers, and then of its writes.
  std::vector<Number> parents_;
  std::array<Number, kRegisters> current_{};
  Number next_write_ = 0;
};

}  // namespace elastic::sass
