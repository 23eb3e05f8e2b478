#pragma once

#include <cstdint>
#include <memory>

#include "emulate/instruction.h"

namespace elastic::tracer {

/// One instruction, translated for the host.
using Code = const void*;

/// A thread's registers, and Valgrind's engine to run it in this process's memory, an instruction at a time. There can
/// be only one.
class Machine {
 public:
  enum class Outcome : std::uint8_t { done, unknown_instruction, crashed };

  /// A function that `call` began has ended once it is here.
  static constexpr Address kEnd = 1;

  explicit Machine(const Mappings& mappings);
  ~Machine();

  /// On an empty stack of its own.
  void call(void (*function)(void*), void* argument);
  Code translate(Address address);
  Outcome run(Code code);

  Address position() const { return *position_; }
  Range stack() const { return stack_; }
  std::uint64_t general(Register reg) const { return reg == kNoRegister ? 0 : general_[reg]; }
  Address address_of(const MemoryOperand& operand, unsigned lane = 0) const {
    const Address start = general(operand.base) + operand.offset + (operand.is_thread_local ? thread_memory_ : 0);
    return start + operand.scale * (operand.index_bytes == 0 ? general(operand.index) : index_of(operand, lane));
  }
  /// Extended by its sign.
  std::int64_t value_of(const Instruction& instruction, std::size_t side) const;

  // At a function's first instruction.
  std::uint64_t argument(unsigned place) const;
  void return_with(std::uint64_t result);

 private:
  struct State;

  std::int64_t index_of(const MemoryOperand& operand, unsigned lane) const;
  Outcome call_system();

  const Mappings& mappings_;
  std::unique_ptr<State> state_;
  std::uint64_t* general_;
  Address* position_;
  Address thread_memory_;
  Range stack_;
  Range free_code_;
};

}  // namespace elastic::tracer
