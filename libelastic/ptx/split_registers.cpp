#include "ptx/split_registers.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace elastic::ptx {
namespace {

/// What the added moves point to. Never destroyed, as the library has no destructors to run at exit.
const Instruction& move_instruction() {
  static const auto* const kMove = new Instruction{.opcode = "mov", .operands = {Operand{}, Operand{}}};
  return *kMove;
}

bool has_selector(const Operand& operand) {
  return operand.text.find('.') != std::string::npos || std::ranges::any_of(operand.parts, has_selector);
}

/// Whether some of the old value may outlive a write.
bool keeps_old_value(const Step& step) {
  return step.guard != kNone || step.meaning.role == Role::store || step.meaning.role == Role::observe ||
         (!step.instruction->operands.empty() && has_selector(step.instruction->operands.front()));
}

/// The blocks, and before them a start that nothing jumps to.
Graph blocks_with_start(const ControlFlow& flow) {
  const Index start = flow.exit() + 1;
  std::vector<Edge> edges = {{start, 0}};
  for (Index block = 0; block < flow.exit(); ++block) {
    for (const Index next : flow.successors()[block]) {
      if (next != flow.exit()) edges.push_back({block, next});
    }
  }
  return {start + 1, edges};
}

class Splitter {
 public:
  Splitter(const Body& body, const ControlFlow& flow)
      : body_(body),
        flow_(flow),
        start_(flow.exit() + 1),
        blocks_(blocks_with_start(flow)),
        dominator_(dominators(blocks_, start_)),
        budget_(32 * static_cast<std::int64_t>(body.steps.size()) + 1024),
        split_(body),
        current_(body.registers),
        old_values_(body.all_writes.size(), kNone) {
    std::iota(current_.begin(), current_.end(), 0);
  }

  std::optional<Body> split() && {
    place_merges(dominance_frontiers());
    if (budget_ >= 0) rename_all();
    if (budget_ < 0) return std::nullopt;
    insert_moves();
    split_.has_split_registers = true;
    return std::move(split_);
  }

 private:
  Graph dominance_frontiers() {
    const Graph predecessors = blocks_.reversed();
    std::vector<Edge> frontiers;
    std::vector<Index> last_added(blocks_.size(), kNone);
    for (Index join = 0; join < start_ && budget_ >= 0; ++join) {
      for (Index block : predecessors[join]) {
        for (; dominator_[block] != kNone && block != dominator_[join] && last_added[block] != join;
             block = dominator_[block]) {
          last_added[block] = join;
          frontiers.push_back({block, join});
          --budget_;
        }
      }
    }
    return {blocks_.size(), frontiers};
  }

  bool is_split(Index reg) const { return flow_.writers()[reg].size() > (flow_.is_parameter(reg) ? 0U : 1U); }

  void place_merges(const Graph& frontiers) {
    std::vector<Index> last_merged(blocks_.size(), kNone);
    std::vector<Edge> merges;
    std::vector<Index> pending;
    for (Index reg = 0; reg < body_.registers && budget_ >= 0; ++reg) {
      if (!is_split(reg)) continue;
      for (const Index step : flow_.writers()[reg]) pending.push_back(flow_.block_of(body_.steps[step]));
      while (!pending.empty() && budget_ >= 0) {
        const std::span<const Index> joins = frontiers[pending.back()];
        pending.pop_back();
        budget_ -= static_cast<std::int64_t>(joins.size());
        for (const Index join : joins) {
          if (std::exchange(last_merged[join], reg) == reg) continue;
          merges.push_back({join, count_of(merged_)});
          merged_.push_back(reg);
          pending.push_back(join);
        }
      }
    }
    merges_ = Graph(blocks_.size(), merges);
    split_.registers += count_of(merged_);
  }

  Index register_of(Index merge) const { return body_.registers + merge; }

  /// Walks the dominator tree, and takes back each block's writes on leaving it.
  void rename_all() {
    std::vector<Edge> tree;
    for (Index block = 0; block < start_; ++block) {
      if (dominator_[block] != kNone) tree.push_back({dominator_[block], block});
    }
    const Graph children(blocks_.size(), tree);
    is_result_.resize(body_.registers);
    for (const Index result : body_.results) is_result_[result] = true;

    struct Visit {
      Index block;
      std::size_t replaced;
    };
    for (std::vector<Visit> pending = {{start_, 0}}; !pending.empty() && budget_ >= 0;) {
      const Visit visit = pending.back();
      pending.pop_back();
      for (; replaced_.size() > visit.replaced; replaced_.pop_back())
        current_[replaced_.back().from] = replaced_.back().to;
      if (visit.block != start_) rename(visit.block);
      feed_merges_after(visit.block);
      for (const Index child : children[visit.block]) pending.push_back({child, replaced_.size()});
    }
  }

  void replace(Index reg, Index version) { replaced_.push_back({reg, std::exchange(current_[reg], version)}); }
  bool has_value(Index reg) const { return current_[reg] != reg || flow_.is_parameter(reg); }

  void rename(Index block) {
    for (const Index merge : merges_[block]) replace(merged_[merge], register_of(merge));
    for (const Step& original : flow_.steps(block)) {
      Step& step = split_.steps[static_cast<std::size_t>(&original - body_.steps.data())];
      if (step.guard != kNone) step.guard = current_[step.guard];
      for (Index read = step.first_read; read < step.end_read; ++read) {
        if (Value& value = split_.all_reads[read]; value.is_register()) value.number = current_[value.reg()];
      }
      const bool is_partial = step.first_write < step.end_write && keeps_old_value(step);
      for (Index write = step.first_write; write < step.end_write; ++write) {
        const Index reg = body_.all_writes[write];
        if (!is_split(reg)) continue;
        if (has_value(reg) && is_partial) old_values_[write] = current_[reg];
        split_.all_writes[write] = split_.registers;
        if (is_result_[reg]) split_.results.push_back(split_.registers);
        replace(reg, split_.registers++);
      }
    }
  }

  void feed_merges_after(Index block) {
    for (const Index join : blocks_[block]) {
      budget_ -= static_cast<std::int64_t>(merges_[join].size());
      if (budget_ < 0) return;
      for (const Index merge : merges_[join]) {
        if (has_value(merged_[merge])) inputs_.push_back({merge, current_[merged_[merge]]});
      }
    }
  }

  void add_move(std::vector<Step>& steps, Index target, Index source) {
    const Index read = count_of(split_.all_reads);
    const Index write = count_of(split_.all_writes);
    split_.all_reads.push_back({.kind = Value::Kind::reg, .is_whole = true, .place = 1, .number = source});
    split_.all_writes.push_back(target);
    steps.push_back(
        {&move_instruction(), {Role::compute, Arithmetic::move}, kNone, kNone, read, read + 1, write, write + 1});
  }

  void insert_moves() {
    const Graph inputs(count_of(merged_), inputs_);
    std::vector<Step> steps;
    std::vector<Index> new_starts;
    std::vector<Index> new_places;
    for (Index block = 0; block <= flow_.exit(); ++block) {
      new_starts.push_back(count_of(steps));
      for (const Index merge : merges_[block]) {
        for (const Index input : inputs[merge]) add_move(steps, register_of(merge), input);
      }
      for (const Step& original : flow_.steps(block)) {
        for (Index write = original.first_write; write < original.end_write; ++write) {
          if (old_values_[write] != kNone) add_move(steps, split_.all_writes[write], old_values_[write]);
        }
        steps.push_back(split_.steps[new_places.size()]);
        new_places.push_back(count_of(steps) - 1);
      }
    }
    for (Edge& jump : split_.jumps) {
      const Index block = jump.to == body_.steps.size() ? flow_.exit() : flow_.block_of(body_.steps[jump.to]);
      jump = {new_places[jump.from], new_starts[block]};
    }
    split_.steps = std::move(steps);
  }

  const Body& body_;
  const ControlFlow& flow_;
  Index start_;
  Graph blocks_;
  std::vector<Index> dominator_;
  std::int64_t budget_;  ///< The work that may still be spent.
  Body split_;

  Graph merges_;               ///< From blocks to the merges at their start.
  std::vector<Index> merged_;  ///< By merge: the original register.
  std::vector<Edge> inputs_;   ///< From merges to the registers that reach them.

  std::vector<Index> current_;     ///< By original register.
  std::vector<Edge> replaced_;     ///< From original registers to what `current_` held before.
  std::vector<Index> old_values_;  ///< By write: the register whose value may outlive it.
  std::vector<bool> is_result_;
};

}  // namespace

std::optional<Body> split_registers(const Body& body, const ControlFlow& flow) { return Splitter(body, flow).split(); }

}  // namespace elastic::ptx
