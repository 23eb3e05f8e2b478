#include "ptx/call_graph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace elastic::ptx {

CallGraph::CallGraph(const Symbols& symbols)
    : symbols_(symbols), resolver_(symbols), nodes_(symbols.functions().size() + 1) {}

std::vector<Index> CallGraph::reachable_from(Index routine) {
  const Index search = searches_++;
  std::vector<Index> reached = {routine};
  std::vector<Index> resolved;
  nodes_[routine].last_search = search;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Index caller = reached[next];
    if (nodes_[caller].rank == kNone) {
      resolve(caller);
      resolved.push_back(caller);
    }
    for (const Index callee : nodes_[caller].routine.body.callees) {
      if (std::exchange(nodes_[callee].last_search, search) != search) reached.push_back(callee);
    }
  }
  rank(resolved);
  return reached;
}

const ControlFlow& CallGraph::flow_of(Index routine) {
  Node& node = nodes_[routine];
  if (!node.flow) node.flow = std::make_unique<ControlFlow>(node.routine.body);
  return *node.flow;
}

void CallGraph::sort_callees_first(std::vector<Index>& routines) const {
  std::ranges::sort(routines, {}, [this](Index routine) { return nodes_[routine].rank; });
}

void CallGraph::drop_steps(Index routine) {
  Body& body = nodes_[routine].routine.body;
  nodes_[routine].flow.reset();
  body = {.traits = body.traits,
          .unknown = body.unknown,
          .callees = std::move(body.callees),
          .variables = std::move(body.variables)};
}

void CallGraph::resolve(Index index) {
  Routine& routine = nodes_[index].routine;
  if (index == symbols_.functions().size()) {
    routine.body.callees = addressed_functions();
    return;
  }
  const Function& function = *symbols_.functions()[index];
  routine.function = &function;
  if (function.is_defined) {
    routine.body = resolver_.resolve(function);
  } else if (const Index aliased = symbols_.find_aliased(function.name); aliased != kNone) {
    routine.body.callees = {aliased};
  } else {
    routine.is_missing = !is_driver_function(function.name);
  }
  routine.traits = routine.body.traits | traits_of_symbol(function.name);
  // A kernel's own `exit` can be rewritten, and a callee's stack shrinks when it returns.
  if (routine.has(function.is_kernel ? trait::kGrowsStack : trait::kExits)) routine.traits |= trait::kNeedsThreadExit;
  // Only a launch can run a kernel.
  for (const Index callee : routine.body.callees) {
    const bool is_kernel = callee < symbols_.functions().size() && symbols_.functions()[callee]->is_kernel;
    if (is_kernel) routine.traits |= trait::kLaunchesKernels;
  }
}

std::vector<Index> CallGraph::addressed_functions() {
  std::vector<Index> addressed;
  const auto add = [&](Index function) {
    if (function != kNone && !symbols_.functions()[function]->is_kernel) addressed.push_back(function);
  };
  const auto add_mentions = [&](const Variable& variable) {
    for (const std::string& name : variable.mentions) add(symbols_.find_function(name));
  };
  for (const Variable* variable : symbols_.variables()) add_mentions(*variable);
  for (const Function* function : symbols_.functions()) {
    std::ranges::for_each(resolver_.resolve(*function).addressed_functions, add);
    for (const Statement& statement : function->body) {
      if (const auto* variable = std::get_if<Variable>(&statement)) add_mentions(*variable);
    }
  }
  return addressed;
}

// Routines that were resolved earlier call none of these, so every new recursion lies among them.
void CallGraph::rank(std::span<const Index> resolved) {
  std::unordered_map<Index, Index> place_of;
  for (const Index routine : resolved) place_of.emplace(routine, count_of(place_of));
  std::vector<Edge> calls;
  for (Index place = 0; place < resolved.size(); ++place) {
    for (const Index callee : nodes_[resolved[place]].routine.body.callees) {
      if (nodes_[callee].rank == kNone) calls.push_back({place, place_of[callee]});
    }
  }
  const Components recursions = strong_components(Graph(count_of(resolved), calls));

  std::vector<Traits> traits(resolved.size());
  for (Index place = 0; place < resolved.size(); ++place) {
    const Routine& routine = nodes_[resolved[place]].routine;
    traits[place] = routine.traits | (recursions.is_cycle[recursions.of[place]] ? trait::kRecurses : 0);
    for (const Index callee : routine.body.callees) traits[place] |= nodes_[callee].routine.traits;
  }
  spread(Graph(count_of(resolved), calls).reversed(), traits);

  for (Index place = 0; place < resolved.size(); ++place) {
    Node& node = nodes_[resolved[place]];
    node.routine.traits = traits[place];
    node.routine.is_recursive = recursions.is_cycle[recursions.of[place]];
    node.rank = ranks_ + recursions.of[place];
  }
  ranks_ += count_of(recursions.is_cycle);
}

}  // namespace elastic::ptx
