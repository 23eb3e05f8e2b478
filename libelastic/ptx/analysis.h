#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/instruction_table.h"
#include "ptx/syntax.h"

namespace elastic::ptx {

/// What a kernel may do, its callees included. Every trait and flag errs towards true.
struct KernelFacts {
  std::vector<const Function*> functions;  ///< The kernel first, then all that it may call, declared or defined.
  std::vector<const Variable*> variables;  ///< The module's variables that these name.
  std::uint64_t parameter_bytes = 0;

  std::string unknown_instruction;  ///< The first opcode or special register that is not understood.
  std::string unknown_callee;  ///< The first callee that is neither defined nor one of the driver's, as vprintf is.
  Traits traits = 0;
  bool may_wait = false;
  bool divergent_exit = false;

  /// `divergent_exit` is false only for launches in which each warp lies within one row of the block:
  /// the block's x is a multiple of 32, or its y and z are 1.
  bool assumes_warps_in_rows = false;
  /// Set only with the flag above, and stricter: the block's x must be a multiple of 32.
  bool assumes_whole_warps = false;
  /// All of this holds only for grids whose y and z are 1.
  bool assumes_flat_grid = false;

  bool has(Traits any) const { return (traits & any) != 0; }
};

/// When a plain load in a loop reads memory again, and so may be a poll.
enum class Reloads : std::uint8_t {
  after_barriers,  ///< In PTX, where the assembler is otherwise free to load once.
  always,          ///< In machine code, which runs as written and may have no trace of a warp's barrier.
};

/// Answers for one module, which must outlive it. Each function is analysed once, when first needed.
class Analysis {
 public:
  explicit Analysis(const Module& module, Reloads reloads = Reloads::after_barriers);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  ~Analysis();

  /// The kernels that the module defines, in its order.
  const std::vector<const Function*>& kernels() const;
  const Function* find_kernel(std::string_view name) const;
  KernelFacts facts_of(const Function& kernel);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace elastic::ptx
