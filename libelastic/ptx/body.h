#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/graph.h"
#include "ptx/instruction_table.h"
#include "ptx/symbols.h"
#include "ptx/syntax.h"

// A function with its names resolved: the form that the analyses read.
namespace elastic::ptx {

/// One thing that an instruction reads.
struct Value {
  enum class Kind : std::uint8_t {
    reg,      ///< `number` is the register's.
    integer,  ///< `number` holds its bits.
    special,  ///< `number` is a Special.
    address,  ///< Of a variable; `number` is its Space.
    other,    ///< The same for every thread.
  };

  Kind kind = Kind::other;
  bool is_whole = false;    ///< It is the entire operand, with no brackets, offset or selector.
  std::uint16_t place = 0;  ///< Which operand it is part of or, in a call, which argument.
  Index array = 0;          ///< Tells the function's shared variables apart. Those that may overlap have 0.
  std::uint64_t number = 0;

  bool is_register() const { return kind == Kind::reg; }
  Index reg() const { return static_cast<Index>(number); }
};

struct Step {
  const Instruction* instruction = nullptr;
  Meaning meaning;
  Index guard = kNone;
  Index callee = kNone;  ///< One past the module's functions stands for a call through a pointer.
  Index first_read = 0;
  Index end_read = 0;
  Index first_write = 0;
  Index end_write = 0;
  bool is_own = false;  ///< It accesses global memory that only its own block writes.

  bool has(Traits traits) const { return (meaning.traits & traits) != 0; }
  bool is(std::string_view operation) const { return instruction->operation() == operation; }
  /// Whether a thread that passes here has met all the others of its block.
  bool is_sure_barrier() const {
    return guard == kNone && (meaning.role == Role::barrier || meaning.role == Role::reducing_barrier);
  }
};

struct Body {
  std::span<const Value> reads(const Step& step) const {
    return std::span(all_reads).subspan(step.first_read, step.end_read - step.first_read);
  }
  std::span<const Index> writes(const Step& step) const {
    return std::span(all_writes).subspan(step.first_write, step.end_write - step.first_write);
  }
  Index index_of(const Step& step) const { return static_cast<Index>(&step - steps.data()); }
  /// Null unless that operand is one whole value.
  const Value* operand(const Step& step, std::size_t place) const;
  /// What a load, store or atomic adds its offset to, or null.
  const Value* base_address(const Step& step) const;
  /// The source of a plain move between registers of one size, or null.
  const Value* copied(const Step& step) const;
  /// Whether its result is the number or address in its first source, if perhaps in another width or space.
  bool only_moves(const Step& step) const;

  std::vector<Step> steps;
  std::vector<Value> all_reads;
  std::vector<Index> all_writes;
  std::vector<Edge> jumps;  ///< From steps to steps, or to one past the last.
  Index registers = 0;
  std::vector<Index> parameters;  ///< Their registers; none for a kernel, whose parameters are constants.
  std::vector<Index> results;
  bool has_split_registers = false;

  Traits traits = 0;         ///< Without those of its callees.
  std::string_view unknown;  ///< The first opcode or name that is not understood.
  std::vector<Index> callees;
  std::vector<Index> addressed_functions;
  std::vector<Index> variables;
};

/// Makes the bodies of one module's functions.
class Resolver {
 public:
  explicit Resolver(const Symbols& symbols) : symbols_(symbols) {}
  Body resolve(const Function& function);

 private:
  const Symbols& symbols_;
  std::unordered_map<std::string_view, Meaning> meanings_;  ///< By opcode.
};

}  // namespace elastic::ptx
