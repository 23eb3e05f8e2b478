#include "ptx/steady_steps.h"

#include <cstdint>
#include <unordered_map>

#include "ptx/address_space.h"

namespace elastic::ptx {
namespace {

/// A flag that is kept from one round to the next passes through these.
bool only_hands_on(const Step& step) {
  const Arithmetic arithmetic = step.meaning.arithmetic;
  return arithmetic == Arithmetic::move || arithmetic == Arithmetic::select || step.is("cvt") || step.is("or") ||
         step.is("and");
}

/// A wait that gives up joins the test of its flag with that of a counter, so predicates advance nothing.
bool gives_predicate(const Step& step) { return step.is("setp") || step.instruction->opcode.ends_with(".pred"); }

/// How values flow within each loop. The first nodes are the steps.
Graph data_flow(const Body& body, const ControlFlow& flow, const Loops& loops) {
  // Shared and local memory each count as one more register.
  std::unordered_map<std::uint64_t, Index> registers;
  std::vector<Edge> edges;
  for (const Step& step : body.steps) {
    const Index loop = loops[flow.block_of(step)];
    if (loop == kNone) continue;
    const auto node_of = [&](Index reg) {
      return registers.try_emplace(std::uint64_t{loop} << 32 | reg, count_of(body.steps) + count_of(registers))
          .first->second;
    };
    const Index node = body.index_of(step);
    for (const Value& value : body.reads(step)) {
      if (value.is_register()) edges.push_back({node_of(value.reg()), node});
    }
    if (gives_predicate(step)) continue;
    for (const Index reg : body.writes(step)) edges.push_back({node, node_of(reg)});

    const Role role = step.meaning.role;
    if (role != Role::load && role != Role::store && role != Role::atomic) continue;
    const Space space = space_reached(body, flow, step);
    if (space != Space::shared && space != Space::local) continue;
    const Index memory = node_of(body.registers + (space == Space::shared ? 0 : 1));
    if (role != Role::store) edges.push_back({memory, node});
    if (role != Role::load) edges.push_back({node, memory});
  }
  return {count_of(body.steps) + count_of(registers), edges};
}

/// Without the flow out of each register that its loop also sets to a value from elsewhere.
Graph without_restarted(const Body& body, const Graph& values) {
  const Components cycles = strong_components(values);
  std::vector<bool> is_restarted(values.size());
  for (Index step = 0; step < body.steps.size(); ++step) {
    if (body.steps[step].guard != kNone || body.steps[step].meaning.role != Role::compute) continue;
    for (const Index reg : values[step]) is_restarted[reg] = is_restarted[reg] || cycles.of[reg] != cycles.of[step];
  }
  std::vector<Edge> edges;
  for (Index from = 0; from < values.size(); ++from) {
    if (is_restarted[from]) continue;
    for (const Index to : values[from]) edges.push_back({from, to});
  }
  return {values.size(), edges};
}

}  // namespace

std::vector<bool> find_steady_steps(const Body& body, const ControlFlow& flow, const Loops& loops) {
  const Graph values = data_flow(body, flow, loops);
  const Components cycles = strong_components(without_restarted(body, values));
  std::vector<std::uint32_t> advances(values.size());
  for (Index step = 0; step < body.steps.size(); ++step)
    advances[step] = cycles.is_cycle[cycles.of[step]] && !only_hands_on(body.steps[step]) ? 1 : 0;
  spread(values, advances);

  std::vector<bool> is_steady(body.steps.size());
  for (Index step = 0; step < body.steps.size(); ++step)
    is_steady[step] = advances[step] == 0 && loops[flow.block_of(body.steps[step])] != kNone;
  return is_steady;
}

}  // namespace elastic::ptx
