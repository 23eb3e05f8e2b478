#include "ptx/bounded_polls.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "ptx/address_space.h"
#include "ptx/loop_values.h"
#include "ptx/words.h"

namespace elastic::ptx {
namespace {

constexpr int kDeepest = 12;
constexpr std::uint64_t kLargestNatural = std::numeric_limits<std::int32_t>::max();

class TicketSearch {
 public:
  TicketSearch(const Body& body, const ControlFlow& flow, const Step& add)
      : body_(body), flow_(flow), add_(add), loop_(body, flow, add) {}

  bool holds(const WrittenArrays& written) {
    if (!is_positive(body_.operand(add_, 2), add_, 0) || !loop_.is_fixed(body_.base_address(add_), add_)) return false;
    for (const Step* step : loop_.steps()) {
      const bool writes = step->meaning.role == Role::store || step->meaning.role == Role::atomic;
      if (writes && space_reached(body_, flow_, *step) == Space::shared) shared_stores_.push_back(step);
      if (step != &add_ && written.may_write_array_of(*step, add_)) return false;
    }
    return loop_.ends_at_bound(
        [this](const Step& test, const Value* value, const Value*, bool) { return rises(value, test, 0); });
  }

 private:
  /// The assembler has one lane add for all that are active.
  bool is_positive(const Value* value, const Step& user, int depth) {
    if (value == nullptr || depth == kDeepest) return false;
    if (const auto constant = loop_.constant_of(value, user)) return *constant > 0 && *constant <= kLargestNatural;
    if (value->kind == Value::Kind::special) return static_cast<Special>(value->number) == Special::width;
    std::vector<const Step*> writers = loop_.writers_of(value, user);
    if (writers.empty() && value->is_register()) writers = {flow_.only_writer(value->reg())};
    if (writers.size() != 1 || writers[0] == nullptr) return false;
    const Step& writer = *writers[0];
    const auto operand = [&](std::size_t place) {
      return is_positive(body_.operand(writer, place), writer, depth + 1);
    };
    const Arithmetic arithmetic = writer.meaning.arithmetic;
    if (arithmetic == Arithmetic::multiply ||
        (arithmetic == Arithmetic::multiply_add && loop_.constant_of(body_.operand(writer, 3), writer) == 0U))
      return operand(1) && operand(2);
    return writer.is("activemask") || ((body_.only_moves(writer) || writer.is("popc")) && operand(1));
  }

  /// With the counter. It may be handed to other threads by a shuffle, or through shared memory.
  bool rises(const Value* value, const Step& user, int depth) {
    const std::vector<const Step*> writers = loop_.writers_of(value, user);
    if (depth == kDeepest || writers.empty() || !loop_.spend()) return false;
    // Lanes that skip the add get their value from one that did not.
    if (user.is("shfl")) return std::ranges::any_of(writers, [&](const Step* each) { return rises(*each, depth + 1); });
    return std::ranges::all_of(writers, [&](const Step* each) { return rises(*each, depth + 1); });
  }

  bool rises(const Step& step, int depth) {
    const auto operand = [&](std::size_t place) { return rises(body_.operand(step, place), step, depth); };
    const auto is_fixed = [&](std::size_t place) { return loop_.is_fixed(body_.operand(step, place), step); };
    if (&step == &add_) return true;
    if (body_.only_moves(step) || step.is("shfl")) return operand(1);
    if (step.meaning.arithmetic == Arithmetic::add) return (operand(1) && is_fixed(2)) || (operand(2) && is_fixed(1));
    if (step.meaning.role != Role::load || space_reached(body_, flow_, step) != Space::shared) return false;
    return std::ranges::any_of(shared_stores_, [&](const Step* store) {
      return store->meaning.role == Role::store &&
             (targets_of(body_, flow_, *store) & targets_of(body_, flow_, step)) != 0 &&
             rises(body_.operand(*store, 1), *store, depth);
    });
  }

  const Body& body_;
  const ControlFlow& flow_;
  const Step& add_;
  LoopValues loop_;
  std::vector<const Step*> shared_stores_;
};

class LapSearch {
 public:
  LapSearch(const Body& body, const ControlFlow& flow, const Step& poll)
      : body_(body), flow_(flow), poll_(poll), loop_(body, flow, poll) {}

  bool holds() {
    const std::optional<Walk> walk = walk_of(body_.base_address(poll_), poll_, 0);
    return walk && loop_.ends_at_bound([&](const Step& test, const Value* value, const Value* bound, bool may_equal) {
      if (value == nullptr || !value->is_register() || value->reg() != walk->counter) return false;
      if (walk->period == kNoPeriod) return true;
      // A test before the count goes up lets the loop run once more.
      const Step& count = *loop_.writers_of(value, test).front();
      const bool is_counted = flow_.block_of(count) == flow_.block_of(poll_) ||
                              (flow_.block_of(count) == flow_.block_of(test) && &count < &test);
      const std::optional<std::uint64_t> rounds = loop_.constant_of(bound, test);
      return rounds && *rounds <= kLargestNatural && starts_at_zero(walk->counter) &&
             *rounds + (may_equal ? 1 : 0) + (is_counted ? 0 : 1) <= walk->period;
    });
  }

 private:
  static constexpr std::uint64_t kNoPeriod = std::numeric_limits<std::uint64_t>::max();

  /// A value that goes up by `step` with the counter, and repeats after `period` rounds.
  struct Walk {
    Index counter = kNone;
    std::uint64_t step = 1;
    std::uint64_t period = kNoPeriod;
  };

  bool starts_at_zero(Index counter) {
    return !flow_.is_parameter(counter) && std::ranges::all_of(flow_.writers()[counter], [&](Index index) {
      const Step& writer = body_.steps[index];
      return loop_.contains(writer) || loop_.constant_of(body_.copied(writer), writer) == 0U;
    });
  }

  bool counts(const Step& step, Index reg) {
    const Value* old = body_.operand(step, 1);
    return step.meaning.arithmetic == Arithmetic::add && old != nullptr && old->is_register() && old->reg() == reg &&
           loop_.constant_of(body_.operand(step, 2), step) == 1U &&
           std::ranges::count_if(flow_.writers()[reg], [&](Index each) { return loop_.contains(body_.steps[each]); }) ==
               1 &&
           loop_.is_passed_between_runs(flow_.block_of(step));
  }

  std::optional<Walk> walk_of(const Value* value, const Step& user, int depth) {
    const std::vector<const Step*> writers = loop_.writers_of(value, user);
    if (writers.size() != 1 || writers[0]->guard != kNone || depth == kDeepest || !loop_.spend()) return std::nullopt;
    const Step& step = *writers[0];
    if (counts(step, value->reg())) return Walk{value->reg()};
    if (flow_.block_of(step) != flow_.block_of(user)) return std::nullopt;
    const auto operand = [&](std::size_t place) { return walk_of(body_.operand(step, place), step, depth + 1); };
    const auto is_fixed = [&](std::size_t place) { return loop_.is_fixed(body_.operand(step, place), step); };
    const Arithmetic arithmetic = step.meaning.arithmetic;
    if (body_.only_moves(step)) return operand(1);
    if (arithmetic == Arithmetic::add) return is_fixed(2) ? operand(1) : is_fixed(1) ? operand(2) : std::nullopt;

    const std::optional<std::uint64_t> number = loop_.constant_of(body_.operand(step, 2), step);
    std::optional<Walk> walk = number && *number <= kLargestNatural ? operand(1) : std::nullopt;
    if (!walk) return std::nullopt;
    if (arithmetic == Arithmetic::bit_and) {
      if (!std::has_single_bit((*number | (walk->step - 1)) + 1)) return std::nullopt;
      walk->period = std::min(walk->period, *number / walk->step + 1);
      return walk;
    }
    const bool multiplies =
        arithmetic == Arithmetic::multiply || (arithmetic == Arithmetic::multiply_add && is_fixed(3));
    walk->step *= multiplies ? *number : arithmetic == Arithmetic::shift_left && *number < 16 ? 1U << *number : 0;
    return std::has_single_bit(walk->step) && walk->step <= 1U << 16 ? walk : std::nullopt;
  }

  const Body& body_;
  const ControlFlow& flow_;
  const Step& poll_;
  LoopValues loop_;
};

}  // namespace

bool takes_tickets(const Body& body, const ControlFlow& flow, const WrittenArrays& written, const Step& poll) {
  const Instruction& instruction = *poll.instruction;
  return poll.meaning.role == Role::atomic && instruction.has(".add") &&
         has_any(instruction, {".u32", ".s32", ".u64"}) && TicketSearch(body, flow, poll).holds(written);
}

bool visits_each_address_once(const Body& body, const ControlFlow& flow, const Step& poll) {
  return poll.meaning.role != Role::call && LapSearch(body, flow, poll).holds();
}

}  // namespace elastic::ptx
