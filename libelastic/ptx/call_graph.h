#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ptx/body.h"
#include "ptx/control_flow.h"
#include "ptx/symbols.h"

namespace elastic::ptx {

struct Routine {
  /// Null for the routine that stands for calls through pointers, which calls all whose address is taken.
  const Function* function = nullptr;
  Body body;
  Traits traits = 0;  ///< With those of its callees.
  bool is_recursive = false;
  bool is_missing = false;  ///< Nothing defines it, not even the driver.

  bool is_defined() const { return function != nullptr && function->is_defined; }
  bool has(Traits any) const { return (traits & any) != 0; }
};

/// Who calls whom. Routines are numbered as the module's functions are, and resolved when first reached.
class CallGraph {
 public:
  explicit CallGraph(const Symbols& symbols);

  /// The routine first, then all that it may call.
  std::vector<Index> reachable_from(Index routine);

  Index size() const { return count_of(nodes_); }
  /// Only for routines that have been reached, as is all below.
  const Routine& operator[](Index routine) const { return nodes_[routine].routine; }
  Body& body_of(Index routine) { return nodes_[routine].routine.body; }
  const ControlFlow& flow_of(Index routine);
  /// A call has those of its callee.
  Traits traits_of(const Step& step) const {
    return step.meaning.role == Role::call ? nodes_[step.callee].routine.traits : step.meaning.traits;
  }
  /// Puts callees before their callers, except within a recursion.
  void sort_callees_first(std::vector<Index>& routines) const;

  /// Frees the steps of a kernel whose analyses are all done.
  void drop_steps(Index routine);

 private:
  struct Node {
    Routine routine;
    std::unique_ptr<ControlFlow> flow;
    Index rank = kNone;  ///< Of its recursion, or itself.
    Index last_search = kNone;
  };

  void resolve(Index index);
  std::vector<Index> addressed_functions();
  void rank(std::span<const Index> resolved);

  const Symbols& symbols_;
  Resolver resolver_;
  std::vector<Node> nodes_;
  Index searches_ = 0;
  Index ranks_ = 0;
};

}  // namespace elastic::ptx
