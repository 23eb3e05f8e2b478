#include "ptx/member_mask.h"

#include <algorithm>
#include <array>
#include <optional>

namespace elastic::ptx {
namespace {

// Searches give up early, so that the work for each operation is bounded.
constexpr int kMostCopies = 8;
constexpr std::size_t kMostBlocks = 64;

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

class MaskTrace {
 public:
  MaskTrace(const Body& body, const ControlFlow& flow, const Step& operation)
      : body_(body), flow_(flow), operation_(operation) {}

  bool holds() {
    origin_ = origin_of(body_.operand(operation_, operation_.instruction->operands.size() - 1));
    if (origin_ == nullptr) return false;
    const bool is_ballot = origin_->is("vote") && origin_->instruction->has(".ballot");
    const bool is_match = origin_->is("match") && origin_->instruction->has(".any");
    if (!is_ballot && !is_match && !origin_->is("activemask")) return false;
    if (const Value* voted = body_.operand(*origin_, 1); is_ballot && voted != nullptr && voted->is_register()) {
      balloted_ = condition_of(voted->reg(), origin_->instruction->operands[1].negated);
    }

    if (operation_.guard != kNone && value_in_named_lanes(operation_.guard) != !operation_.instruction->guard_negated)
      return false;
    if (flow_.block_of(*origin_) == flow_.block_of(operation_)) return origin_ < &operation_;
    return always_arrives() && !may_repeat();
  }

 private:
  const Step* sole_writer(const Value* value) const {
    const Step* writer = value != nullptr && value->is_register() ? flow_.only_writer(value->reg()) : nullptr;
    return writer != nullptr && writer->guard == kNone ? writer : nullptr;
  }

  /// A copy counts only in its source's block, where it cannot be of an earlier round.
  bool directly_follows(const Step& later, const Step& earlier) const {
    return flow_.block_of(later) == flow_.block_of(earlier) && &earlier < &later;
  }

  const Step* origin_of(const Value* mask) const {
    const Step* writer = sole_writer(mask);
    for (int copies = 0; writer != nullptr && body_.copied(*writer) != nullptr && copies < kMostCopies; ++copies) {
      const Step* source = sole_writer(body_.copied(*writer));
      writer = source != nullptr && directly_follows(*writer, *source) ? source : nullptr;
    }
    return writer;
  }

  Condition condition_of(Index predicate, bool negated) const {
    const Value value{.kind = Value::Kind::reg, .number = predicate};
    const Step* writer = sole_writer(&value);
    for (int copies = 0; writer != nullptr && writer->is("not") && copies < kMostCopies; ++copies) {
      const Step* source = sole_writer(body_.operand(*writer, 1));
      if (source == nullptr || !directly_follows(*writer, *source)) break;
      writer = source;
      negated = !negated;
    }
    return {writer != nullptr && body_.writes(*writer).size() == 1 ? writer : nullptr, negated};
  }

  bool read_the_same(const Step& a, const Step& b) const {
    const auto is_same = [&](const Value& x, const Value& y) {
      if (!x.is_whole || !y.is_whole || x.kind != y.kind || x.number != y.number) return false;
      if (!x.is_register()) return x.kind == Value::Kind::integer;
      const std::span<const Index> writers = flow_.writers()[x.reg()];
      const auto lies_between = [&](Index step) {
        return std::min(&a, &b) < &body_.steps[step] && &body_.steps[step] < std::max(&a, &b);
      };
      return writers.size() <= kMostCopies && std::ranges::none_of(writers, lies_between);
    };
    return flow_.block_of(a) == flow_.block_of(b) && std::ranges::equal(body_.reads(a), body_.reads(b), is_same);
  }

  std::optional<bool> value_in_named_lanes(Index predicate) const {
    const Condition tested = condition_of(predicate, false);
    if (tested.source == nullptr || balloted_.source == nullptr) return std::nullopt;
    // Computed anywhere else, it might change between the ballot and the test.
    if (!directly_follows(*origin_, *balloted_.source)) return std::nullopt;
    const bool same_sense = tested.negated == balloted_.negated;
    if (tested.source == balloted_.source) return same_sense;
    if (!tested.source->is("setp") || !read_the_same(*tested.source, *balloted_.source)) return std::nullopt;
    const std::string& test = tested.source->instruction->opcode;
    const std::string& ballot_test = balloted_.source->instruction->opcode;
    if (test == ballot_test && body_.reads(*tested.source).size() == 2) return same_sense;
    return are_opposite_tests(test, ballot_test) ? std::optional(!same_sense) : std::nullopt;
  }

  /// The blocks that a named lane can go to next.
  std::span<const Index> ways_from(Index block, Index& only) const {
    const Index guard = flow_.steps(block).back().guard;
    const std::optional<bool> value = guard == kNone ? std::nullopt : value_in_named_lanes(guard);
    only = value ? flow_.successor_when(block, *value) : kNone;
    return only == kNone ? flow_.successors()[block] : std::span<const Index>(&only, 1);
  }

  bool always_arrives() const {
    std::vector<Index> blocks = {flow_.block_of(*origin_)};
    for (std::size_t at = 0; at < blocks.size(); ++at) {
      Index only = kNone;
      for (const Index next : ways_from(blocks[at], only)) {
        if (next == flow_.exit() || next == blocks.front() || blocks.size() > kMostBlocks) return false;
        if (next != flow_.block_of(operation_) && std::ranges::count(blocks, next) == 0) blocks.push_back(next);
      }
    }
    return true;
  }

  /// Whether a lane can come to the operation twice with one mask.
  bool may_repeat() const {
    std::vector<Index> blocks = {flow_.block_of(operation_)};
    const Index loop = flow_.loop_of(blocks.front());
    for (std::size_t at = 0; loop != kNone && at < blocks.size(); ++at) {
      for (const Index next : flow_.successors()[blocks[at]]) {
        if (next == blocks.front() || blocks.size() > kMostBlocks) return true;
        const bool is_new = next != flow_.block_of(*origin_) && std::ranges::count(blocks, next) == 0;
        if (is_new && flow_.loop_of(next) == loop) blocks.push_back(next);
      }
    }
    return false;
  }

  const Body& body_;
  const ControlFlow& flow_;
  const Step& operation_;
  const Step* origin_ = nullptr;
  Condition balloted_;
};

}  // namespace

bool names_only_present_lanes(const Body& body, const ControlFlow& flow, const Step& operation) {
  return operation.meaning.has_member_mask && MaskTrace(body, flow, operation).holds();
}

}  // namespace elastic::ptx
