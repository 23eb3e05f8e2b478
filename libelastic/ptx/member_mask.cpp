#include "ptx/member_mask.h"

#include <algorithm>
#include <array>
#include <optional>

namespace elastic::ptx {
namespace {

// Searches give up early, so that the work for each operation is bounded.
constexpr int kMostCopies = 8;
constexpr std::size_t kMostBlocks = 32;
constexpr std::size_t kMostValues = 64;

/// A predicate, traced to the one step that computes it.
struct Condition {
  const Step* source = nullptr;
  bool negated = false;
};

bool are_opposite_tests(std::string_view a, std::string_view b) {
  constexpr std::array<std::array<std::string_view, 2>, 5> kOpposites = {{{"setp.eq.", "setp.ne."},
                                                                          {"setp.lt.", "setp.ge."},
                                                                          {"setp.gt.", "setp.le."},
                                                                          {"setp.lo.", "setp.hs."},
                                                                          {"setp.hi.", "setp.ls."}}};
  return std::ranges::any_of(kOpposites, [&](const auto& pair) {
    const std::size_t type = pair[0].size();
    const bool tests_oppose =
        (a.starts_with(pair[0]) && b.starts_with(pair[1])) || (a.starts_with(pair[1]) && b.starts_with(pair[0]));
    // A NaN fails both tests.
    return tests_oppose && a.substr(type) == b.substr(type) && a.size() == type + 3 && a[type] != 'f';
  });
}

bool contains(const std::vector<Index>& indices, Index index) {
  return std::ranges::find(indices, index) != indices.end();
}

Value register_value(Index reg) { return {.kind = Value::Kind::reg, .is_whole = true, .number = reg}; }

class MaskTrace {
 public:
  MaskTrace(const Body& body, const ControlFlow& flow, const Uniformity& uniformity, const Step& operation)
      : body_(body), flow_(flow), uniformity_(uniformity), operation_(operation), last_(flow.block_of(operation)) {}

  Causes causes() {
    origin_ = origin_of(body_.operand(operation_, operation_.instruction->operands.size() - 1));
    if (origin_ == nullptr) return cause::kThread;
    const bool is_ballot = origin_->is("vote") && origin_->instruction->has(".ballot");
    const bool is_match = origin_->is("match") && origin_->instruction->has(".any");
    if (!is_ballot && !is_match && !origin_->is("activemask")) return cause::kThread;
    if (is_ballot)
      balloted_ = condition_of(body_.operand(*origin_, 1),
                               origin_->instruction->operands.size() > 1 && origin_->instruction->operands[1].negated);

    first_ = flow_.block_of(*origin_);
    if (first_ == last_ ? origin_ > &operation_ : !find_blocks_between()) return cause::kThread;
    const bool is_unguarded = operation_.guard == kNone || value_in_named_lanes(operation_.guard).has_value();
    return is_unguarded && (first_ == last_ || runs_exactly_once()) ? 0 : causes_of_parting();
  }

 private:
  const Step* sole_writer(const Value* value) const {
    const Step* writer = value != nullptr && value->is_register() ? flow_.only_writer(value->reg()) : nullptr;
    return writer != nullptr && writer->guard == kNone && body_.writes(*writer).size() == 1 ? writer : nullptr;
  }

  const Step* origin_of(const Value* value) const {
    const Step* writer = sole_writer(value);
    for (int copies = 0; writer != nullptr && body_.copied(*writer) != nullptr && copies < kMostCopies; ++copies) {
      writer = sole_writer(body_.copied(*writer));
    }
    return writer;
  }

  Condition condition_of(const Value* predicate, bool negated) const {
    const Step* writer = origin_of(predicate);
    for (int nots = 0; writer != nullptr && writer->is("not") && nots < kMostCopies; ++nots) {
      writer = origin_of(body_.operand(*writer, 1));
      negated = !negated;
    }
    return {writer, negated};
  }

  bool compare_the_same(const Step& a, const Step& b) const {
    const auto is_same = [](const Value& x, const Value& y) {
      return x.is_whole && y.is_whole && x.kind == y.kind && x.number == y.number &&
             (x.is_register() || x.kind == Value::Kind::integer);
    };
    return a.is("setp") && body_.reads(a).size() == 2 && std::ranges::equal(body_.reads(a), body_.reads(b), is_same);
  }

  std::optional<bool> value_in_named_lanes(Index predicate) const {
    const Value value = register_value(predicate);
    const Condition tested = condition_of(&value, false);
    if (tested.source == nullptr || balloted_.source == nullptr) return std::nullopt;
    const bool same_sense = tested.negated == balloted_.negated;
    if (tested.source == balloted_.source) return same_sense;
    if (!compare_the_same(*tested.source, *balloted_.source)) return std::nullopt;
    const std::string& test = tested.source->instruction->opcode;
    const std::string& ballot_test = balloted_.source->instruction->opcode;
    if (test == ballot_test) return same_sense;
    return are_opposite_tests(test, ballot_test) ? std::optional(!same_sense) : std::nullopt;
  }

  /// The blocks that a named lane can go to next.
  std::span<const Index> ways_from(Index block) const {
    const std::span<const Index> ways = flow_.successors()[block];
    const Index guard = flow_.steps(block).back().guard;
    const std::optional<bool> value = guard == kNone ? std::nullopt : value_in_named_lanes(guard);
    const Index only = value ? flow_.successor_when(block, *value) : kNone;
    return only == kNone ? ways : ways.subspan(ways.front() == only ? 0 : 1, 1);
  }

  /// The blocks from which the operation can be reached without making a new mask.
  bool find_blocks_between() {
    between_ = {last_};
    for (std::size_t at = 0; at < between_.size(); ++at) {
      if (between_[at] == first_) continue;
      if (between_[at] == 0 || flow_.predecessors()[between_[at]].size() > kMostBlocks) return false;
      for (const Index before : flow_.predecessors()[between_[at]]) {
        if (before == last_) repeats_ = true;
        if (!contains(between_, before)) between_.push_back(before);
      }
      if (between_.size() > kMostBlocks) return false;
    }
    return true;
  }

  bool runs_exactly_once() const {
    const auto stays_between = [this](Index next) { return next != first_ && contains(between_, next); };
    return !repeats_ && std::ranges::all_of(between_, [&](Index block) {
      return block == last_ ||
             (ways_from(block).size() <= kMostBlocks && std::ranges::all_of(ways_from(block), stays_between));
    });
  }

  bool follows_origin(const Step& step) const {
    const Index block = flow_.block_of(step);
    return block == first_ ? &step > origin_ : contains(between_, block);
  }

  /// What the branches on the way depend on. While none parts the named lanes, they compute the same from the same.
  Causes causes_of_parting() const {
    std::vector<Value> values;
    const auto add_inputs = [&](const Step& step) {
      if (step.guard != kNone && !value_in_named_lanes(step.guard)) values.push_back(register_value(step.guard));
      if (&step != &operation_) values.insert(values.end(), body_.reads(step).begin(), body_.reads(step).end());
    };
    add_inputs(operation_);
    for (const Index block : between_) {
      if ((block != last_ || repeats_) && flow_.successors()[block].size() > 1) add_inputs(flow_.steps(block).back());
    }

    Causes causes = 0;
    std::vector<Index> seen;
    for (std::size_t at = 0; at < values.size(); ++at) {
      const Value value = values[at];
      if (values.size() > kMostValues) return cause::kThread;
      if (uniformity_.of_value(value) == 0 || uniformity_.is_constant(value) || origin_of(&value) == origin_) continue;
      if (value.is_register() && contains(seen, value.reg())) continue;
      if (!is_computed_on_the_way(value)) {
        causes |= uniformity_.of_value(value);
        continue;
      }
      seen.push_back(value.reg());
      for (const Index writer : flow_.writers()[value.reg()]) add_inputs(body_.steps[writer]);
    }
    return causes;
  }

  bool is_computed_on_the_way(const Value& value) const {
    if (!value.is_register() || flow_.is_parameter(value.reg())) return false;
    const std::span<const Index> writers = flow_.writers()[value.reg()];
    return writers.size() <= kMostValues && std::ranges::all_of(writers, [this](Index writer) {
             return body_.steps[writer].meaning.role == Role::compute && follows_origin(body_.steps[writer]);
           });
  }

  const Body& body_;
  const ControlFlow& flow_;
  const Uniformity& uniformity_;
  const Step& operation_;
  const Step* origin_ = nullptr;
  Condition balloted_;
  Index first_ = kNone;  ///< The origin's block.
  Index last_;           ///< The operation's block.
  std::vector<Index> between_;
  bool repeats_ = false;  ///< A lane can come to the operation twice with one mask.
};

}  // namespace

Causes causes_of_missing_lanes(const Body& body, const ControlFlow& flow, const Uniformity& uniformity,
                               const Step& operation) {
  return operation.meaning.has_member_mask ? MaskTrace(body, flow, uniformity, operation).causes() : cause::kThread;
}

}  // namespace elastic::ptx
