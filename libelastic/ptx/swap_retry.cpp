#include "ptx/swap_retry.h"

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

namespace elastic::ptx {
namespace {

// Retry loops are small, and the work for each swap must be bounded.
constexpr std::size_t kMostBlocks = 32;
constexpr std::size_t kMostSteps = 256;

/// Runs straight-line code on symbols, to see which registers hold the same value. A register that has not been
/// written holds its own number.
class Copies {
 public:
  using Symbol = std::uint64_t;
  static constexpr Symbol kFalse = Symbol{1} << 32;
  static constexpr Symbol kTrue = kFalse + 1;

  explicit Copies(const Body& body) : body_(body) {}

  Symbol of(Index reg) const {
    const auto held = held_.find(reg);
    return held == held_.end() ? reg : held->second;
  }
  Symbol of(const Value* value) { return value != nullptr && value->is_register() ? of(value->reg()) : ++last_; }
  void set(Index reg, Symbol symbol) { held_[reg] = symbol; }

  void forget(const Step& step) {
    for (const Index reg : body_.writes(step)) set(reg, ++last_);
  }
  void run(const Step& step) {
    if (step.guard != kNone || body_.writes(step).size() != 1) return forget(step);
    set(body_.writes(step).front(), result_of(step));
  }

 private:
  Symbol result_of(const Step& step) {
    if (const Value* source = body_.copied(step)) return of(source);
    const Instruction& instruction = *step.instruction;
    if (std::ranges::any_of(instruction.operands, &Operand::negated)) return ++last_;
    const Symbol a = of(body_.operand(step, 1));
    const Symbol b = of(body_.operand(step, 2));
    if (step.is("setp") && a == b && instruction.operands.size() == 3) {
      if (instruction.has(".eq") || instruction.has(".equ")) return kTrue;
      if (instruction.has(".ne") || instruction.has(".neu")) return kFalse;
    }
    if (step.is("not") && (a == kTrue || a == kFalse)) return a == kTrue ? kFalse : kTrue;
    if (step.is("and") && (a == kFalse || b == kFalse)) return kFalse;
    if (step.is("or") && (a == kTrue || b == kTrue)) return kTrue;
    if ((step.is("and") || step.is("or")) && a == b) return a;
    return ++last_;
  }

  const Body& body_;
  std::unordered_map<Index, Symbol> held_;
  Symbol last_ = kTrue;
};

bool is_swap(const Body& body, const Step& step) {
  return step.meaning.role == Role::atomic && step.instruction->has(".cas") && step.guard == kNone &&
         body.writes(step).size() == 1 && step.instruction->operands.size() >= 4;
}

class RetrySearch {
 public:
  RetrySearch(const Body& body, const ControlFlow& flow, const Step& swap)
      : body_(body),
        flow_(flow),
        swap_(swap),
        block_(flow.block_of(swap)),
        before_(flow.steps(block_).data(), &swap),
        after_(flow.steps(block_).subspan(before_.size() + 1)) {}

  std::optional<SwapRetry> find() const {
    if (after_.empty() || after_.back().guard == kNone || flow_.steps(block_).size() > kMostSteps) return std::nullopt;
    const std::optional<bool> predicate = predicate_on_success();
    const Index success = predicate ? flow_.successor_when(block_, *predicate) : kNone;
    if (success == kNone) return std::nullopt;
    SwapRetry retry{.after = end_of_straight_path(success), .reload = find_reload()};
    if (retry.reload == nullptr && !expects_its_result(flow_.successor_when(block_, !*predicate), retry.after))
      return std::nullopt;
    return retry;
  }

 private:
  const Value* expected() const { return body_.operand(swap_, 2); }
  Index result() const { return body_.writes(swap_).front(); }

  std::optional<bool> predicate_on_success() const {
    Copies copies(body_);
    for (const Step& step : flow_.steps(block_)) {
      // Machine code's swap of 64 bits is lifted as two halves, which succeed together.
      const bool succeeds = is_swap(body_, step) && std::abs(&step - &swap_) <= 1 &&
                            step.instruction->operands[1] == swap_.instruction->operands[1];
      if (succeeds)
        copies.set(body_.writes(step).front(), copies.of(body_.operand(step, 2)));
      else
        copies.run(step);
    }
    const Copies::Symbol guard = copies.of(after_.back().guard);
    return guard == Copies::kTrue || guard == Copies::kFalse ? std::optional(guard == Copies::kTrue) : std::nullopt;
  }

  /// The join, if nothing but jumps lead there from `start`.
  Index end_of_straight_path(Index start) const {
    Index block = start;
    for (std::size_t hops = 0; hops < kMostBlocks && block != flow_.join_after(block_); ++hops) {
      if (flow_.successors()[block].size() != 1 || block == block_) return start;
      block = flow_.successors()[block].front();
    }
    return block == flow_.join_after(block_) ? block : start;
  }

  /// A load of the swap's own address, just before it.
  const Step* find_reload() const {
    Copies copies(body_);
    const Step* reload = nullptr;
    Copies::Symbol address = 0;
    Copies::Symbol loaded = 0;
    for (const Step& step : before_) {
      const bool reads_there = step.meaning.role == Role::load && step.guard == kNone &&
                               body_.writes(step).size() == 1 && step.instruction->operands.size() > 1 &&
                               step.instruction->operands[1] == swap_.instruction->operands[1];
      if (reads_there) address = base_of(step, copies);
      copies.run(step);
      if (reads_there) {
        reload = &step;
        loaded = copies.of(body_.writes(step).front());
      }
    }
    return reload != nullptr && loaded == copies.of(expected()) && address == base_of(swap_, copies) ? reload : nullptr;
  }

  Copies::Symbol base_of(const Step& access, const Copies& copies) const {
    const Value* base = body_.base_address(access);
    return base != nullptr && base->is_register() ? copies.of(base->reg()) : Copies::kFalse;
  }

  bool expects_its_result(Index failure, Index success) const {
    Copies copies(body_);
    copies.forget(swap_);
    const Copies::Symbol seen = copies.of(result());
    for (const Step& step : after_) copies.run(step);

    // Blocks that every failure runs are followed. Whatever the loop's other blocks write is forgotten.
    Index block = failure;
    std::span<const Index> next(&block, 1);
    for (std::size_t hops = 0; next.size() == 1 && next.front() != block_; ++hops) {
      const Index current = next.front();
      if (hops > kMostBlocks || flow_.steps(current).size() > kMostSteps) return false;
      for (const Step& step : flow_.steps(current)) copies.run(step);
      next = flow_.successors()[current];
    }
    if (!forget_all_from(next, success, copies)) return false;
    for (const Step& step : before_) copies.run(step);
    return copies.of(expected()) == seen;
  }

  bool forget_all_from(std::span<const Index> starts, Index success, Copies& copies) const {
    std::vector<Index> blocks;
    const auto add = [&](std::span<const Index> more) {
      for (const Index block : more.first(std::min(more.size(), kMostBlocks + 1))) {
        const bool is_inside = block != block_ && block != success && flow_.loop_of(block) == flow_.loop_of(block_);
        if (is_inside && std::ranges::count(blocks, block) == 0) blocks.push_back(block);
      }
      return more.size() <= kMostBlocks && blocks.size() <= kMostBlocks;
    };
    if (!add(starts)) return false;
    for (std::size_t at = 0; at < blocks.size(); ++at) {
      if (flow_.steps(blocks[at]).size() > kMostSteps || !add(flow_.successors()[blocks[at]])) return false;
      for (const Step& step : flow_.steps(blocks[at])) copies.forget(step);
    }
    return true;
  }

  const Body& body_;
  const ControlFlow& flow_;
  const Step& swap_;
  Index block_;
  std::span<const Step> before_;
  std::span<const Step> after_;
};

}  // namespace

std::optional<SwapRetry> find_swap_retry(const Body& body, const ControlFlow& flow, const Step& swap) {
  return is_swap(body, swap) ? RetrySearch(body, flow, swap).find() : std::nullopt;
}

}  // namespace elastic::ptx
