#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax.h"

namespace elastic::ptx {

/// What a kernel may do, its callees included. Every flag errs towards true.
struct KernelFacts {
  std::vector<const Function*> functions;  ///< The kernel first, then all that it may call, declared or defined.
  std::vector<const Variable*> variables;  ///< The module's variables that these name.
  std::uint64_t parameter_bytes = 0;

  std::string unknown_instruction;  ///< The first opcode or special register that is not understood.
  std::string unknown_callee;  ///< The first callee that is neither defined nor one of the driver's, as vprintf is.
  bool launches_kernels = false;
  bool cooperative = false;
  bool dependent_launch = false;
  bool communicates = false;
  bool may_wait = false;
  bool function_pointer = false;
  bool divergent_exit = false;
  bool needs_thread_exit = false;  ///< mbarrier, setmaxnreg, bulk copies, alloca, `exit` in a callee and the like.
  bool clusters = false;
  bool recurses = false;

  /// `divergent_exit` is false only for launches in which each warp lies within one row of the block:
  /// the block's x is a multiple of 32, or its y and z are 1.
  bool assumes_warps_in_rows = false;
  /// Set only with the flag above, and stricter: the block's x must be a multiple of 32.
  bool assumes_whole_warps = false;

  bool uses_shared_memory = false;
  bool uses_barriers = false;
  bool uses_warp_operations = false;  ///< Or anything else that tells which threads share a warp.
  bool uses_async_copies = false;     ///< cp.async, without .bulk.
  bool uses_volatile = false;
};

/// Answers for one module, which must outlive it. Each function is analysed once, when first needed.
class Analysis {
 public:
  explicit Analysis(const Module& module);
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
