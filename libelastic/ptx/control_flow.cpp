#include "ptx/control_flow.h"

namespace elastic::ptx {
namespace {

bool ends_block(const Step& step) {
  return step.meaning.role == Role::branch || step.meaning.role == Role::leave || step.meaning.role == Role::trap;
}

Graph writers_in(const Body& body) {
  std::vector<Edge> edges;
  edges.reserve(body.all_writes.size());
  for (Index step = 0; step < body.steps.size(); ++step) {
    for (const Index reg : body.writes(body.steps[step])) edges.push_back({reg, step});
  }
  return {body.registers, edges};
}

}  // namespace

ControlFlow::ControlFlow(const Body& body)
    : steps_(body.steps), registers_(body.registers), writers_(writers_in(body)), is_parameter_(body.registers) {
  for (const Index parameter : body.parameters) is_parameter_[parameter] = true;
  find_blocks(body);
  connect_blocks(body);
  predecessors_ = successors_.reversed();
  post_dominator_ = dominators(predecessors_, exit());
  loops_ = strong_components(successors_);
  find_dependences(body);
}

Index ControlFlow::successor_when(Index block, bool predicate) const {
  const Step& last = steps(block).back();
  if (last.guard == kNone || successors_[block].size() != 2 || last.is("brx")) return kNone;
  return successors_[block][predicate == last.instruction->guard_negated ? 1 : 0];
}

void ControlFlow::find_blocks(const Body& body) {
  const Index end = count_of(steps_);
  std::vector<bool> is_start(end + 1);
  is_start[0] = is_start[end] = true;
  for (const Edge& jump : body.jumps) is_start[jump.to] = true;
  for (Index step = 0; step <= end; ++step) {
    if (is_start[step] || ends_block(steps_[step - 1])) starts_.push_back(step);
    block_of_.push_back(count_of(starts_) - 1);
  }
  starts_.push_back(end);
}

void ControlFlow::connect_blocks(const Body& body) {
  const Index last_block = block_of_.back();
  std::vector<Edge> edges;
  edges.reserve(body.jumps.size() + last_block);
  for (const Edge& jump : body.jumps) edges.push_back({block_of_[jump.from], block_of_[jump.to]});
  for (Index block = 0; block < last_block; ++block) {
    const Step& last = steps(block).back();
    if (last.meaning.role == Role::leave) edges.push_back({block, last_block});
    if (!ends_block(last) || last.guard != kNone) edges.push_back({block, block + 1});
  }
  successors_ = Graph(last_block + 1, edges);
}

// A branch controls the blocks from each successor up the post-dominator tree to the join. There can be quadratically
// many such pairs, so skew-binary shortcuts cover each path with logarithmically many stretches.
void ControlFlow::find_shortcuts(std::vector<Index>& depth, std::vector<Index>& shortcut) {
  std::vector<Edge> tree;
  for (Index block = 0; block < exit(); ++block) {
    if (join_after(block) != kNone) tree.push_back({join_after(block), block});
  }
  const Graph children(exit() + 1, tree);
  depth.assign(exit() + 1, 0);
  shortcut.assign(exit() + 1, exit());
  for (std::vector<Index> pending = {exit()}; !pending.empty();) {
    const Index parent = pending.back();
    pending.pop_back();
    const Index middle = shortcut[parent];
    const bool merges = parent != exit() && depth[parent] - depth[middle] == depth[middle] - depth[shortcut[middle]];
    for (const Index block : children[parent]) {
      depth[block] = depth[parent] + 1;
      shortcut[block] = merges ? shortcut[middle] : parent;
      dependences_.push_back({stretch(block), control(block)});
      if (merges)
        dependences_.insert(dependences_.end(), {{stretch(block), stretch(parent)}, {stretch(block), stretch(middle)}});
      pending.push_back(block);
    }
  }
}

void ControlFlow::find_dependences(const Body& body) {
  std::vector<Index> depth;
  std::vector<Index> shortcut;
  find_shortcuts(depth, shortcut);
  for (Index block = 0; block < exit(); ++block) {
    dependences_.push_back({control(block), decision(block)});
    if (const Step& last = steps(block).back(); ends_block(last)) {
      if (last.guard != kNone) dependences_.push_back({last.guard, decision(block)});
      for (const Value& value : body.reads(last)) {
        if (value.is_register()) dependences_.push_back({value.reg(), decision(block)});
      }
    }
    for (Index next : successors_[block]) {
      if (next != exit() && join_after(next) == kNone) {
        dependences_.push_back({decision(block), control(next)});
        continue;
      }
      while (next != join_after(block)) {
        const bool fits = depth[shortcut[next]] >= depth[join_after(block)];
        dependences_.push_back({decision(block), fits ? stretch(next) : control(next)});
        next = fits ? shortcut[next] : join_after(next);
      }
    }
  }
}

}  // namespace elastic::ptx
