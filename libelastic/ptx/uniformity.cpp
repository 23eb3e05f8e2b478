#include "ptx/uniformity.h"

namespace elastic::ptx {
namespace {

bool differs(Special special, Group group) {
  switch (special) {
    case Special::uniform:
    case Special::width: return false;
    case Special::lane:
    case Special::warp: return group == Group::block;
    case Special::column:
    case Special::row: return group == Group::block || group == Group::warp;
    case Special::varying: break;
  }
  return true;
}

}  // namespace

Uniformity::Uniformity(const Body& body, const ControlFlow& flow, Group group, const ChangingLoads& changing_loads,
                       std::span<const Causes> results)
    : body_(body),
      flow_(flow),
      group_(group),
      lane_bits_(body, flow, group),
      causes_(flow.nodes() + body.steps.size() + 1) {
  for (std::size_t place = 0; place < body.parameters.size(); ++place)
    causes_[body.parameters[place]] |= cause::argument(place);
  std::vector<Edge> edges = flow.dependences();
  edges.reserve(edges.size() + body.all_reads.size() + body.all_writes.size());
  add_changing_loads(changing_loads, edges);
  for (const Step& step : body.steps) add_step(step, changing_loads.is_settled(body.index_of(step)), results, edges);
  spread(Graph(count_of(causes_), edges), causes_);
}

Causes Uniformity::of_value(const Value& value) const {
  const Causes lane = lane_bits_.of(value).from_lane > 0 ? cause::kThread : 0;
  return lane | (value.is_register() ? causes_[value.reg()] : own_causes(value));
}

Causes Uniformity::of_running(const Step& step) const {
  return cause::kCall | causes_[flow_.control(flow_.block_of(step))] | (step.guard == kNone ? 0 : causes_[step.guard]);
}

Causes Uniformity::of_results() const {
  Causes causes = 0;
  for (const Index result : body_.results) causes |= of_value({.kind = Value::Kind::reg, .number = result});
  return causes;
}

Causes Uniformity::own_causes(const Value& value) const {
  // A local address is one number, but each thread finds its own memory there.
  const bool is_private = value.kind == Value::Kind::address && static_cast<Space>(value.number) == Space::local;
  const bool is_own = value.kind == Value::Kind::special && differs(static_cast<Special>(value.number), group_);
  return is_private || is_own ? cause::kThread : 0;
}

/// `shfl.idx` over the whole warp.
bool Uniformity::is_broadcast(const Step& step) const {
  constexpr std::int64_t kWholeWarp = 31;
  const Value* bounds = body_.operand(step, 3);
  return step.instruction->has(".idx") && bounds != nullptr && lane_bits_.of(*bounds).constant == kWholeWarp;
}

void Uniformity::add_changing_loads(const ChangingLoads& changing_loads, std::vector<Edge>& edges) {
  for (const Index step : changing_loads.steps) causes_[change_at(step)] |= cause::kThread;
  for (const Edge& way : changing_loads.onward) edges.push_back({change_at(way.from), change_at(way.to)});
  for (const Step& step : body_.steps) {
    if (!step.meaning.has_member_mask) continue;
    const Index node = change_at(body_.index_of(step));
    // Lanes that meet in parts, or at different places, can take turns. A mask that they all give names them all.
    edges.push_back({flow_.control(flow_.block_of(step)), node});
    if (step.guard != kNone) edges.push_back({step.guard, node});
    for (const Value& value : body_.reads(step)) {
      if (value.place + 1U != step.instruction->operands.size()) continue;
      if (value.is_register()) edges.push_back({value.reg(), node});
      causes_[node] |= of_value(value);
    }
  }
}

void Uniformity::add_step(const Step& step, bool is_settled, std::span<const Causes> results,
                          std::vector<Edge>& edges) {
  const Role role = step.meaning.role;
  const std::span<const Index> writes = body_.writes(step);
  if (writes.empty()) {
    // An indexed branch goes by the whole of its index.
    if (role != Role::branch) return;
    for (const Value& value : body_.reads(step)) causes_[flow_.decision(flow_.block_of(step))] |= of_value(value);
    return;
  }

  Index node = writes.front();
  if (writes.size() > 1) {
    node = count_of(causes_);
    causes_.push_back(0);
    for (const Index reg : writes) edges.push_back({node, reg});
  }
  edges.push_back({flow_.control(flow_.block_of(step)), node});
  if (step.guard != kNone) edges.push_back({step.guard, node});

  const bool is_plain = role == Role::compute || role == Role::load || role == Role::store;
  const bool is_warp_wide = role == Role::vote || (role == Role::shuffle && is_broadcast(step));
  if (role == Role::load && step.has(trait::kReadsGlobal | trait::kReadsScratch))
    edges.push_back({change_at(body_.index_of(step)), node});
  const bool follows_operands = (is_plain && step.meaning.space != Space::local &&
                                 (is_settled || !step.has(trait::kFreshRead)) && lane_bits_.accounts_for(step)) ||
                                (is_warp_wide && group_ != Group::block) ||
                                (role == Role::call && (results[step.callee] & cause::kThread) == 0);
  if (!follows_operands) {
    if (role != Role::reducing_barrier) causes_[node] |= cause::kThread;
    return;
  }

  for (const Value& value : body_.reads(step)) {
    if (is_warp_wide && value.place == 1) continue;
    // Whichever threads wrote a constant, all have the same. Only a merge of writes learns which did.
    if (flow_.writers()[writes.front()].size() == 1 && is_constant(value)) continue;
    if (role == Role::call && (results[step.callee] & cause::argument(value.place)) == 0) continue;
    if (value.is_register()) edges.push_back({value.reg(), node});
    causes_[node] |= is_plain ? own_causes(value) : of_value(value);
  }
}

}  // namespace elastic::ptx
