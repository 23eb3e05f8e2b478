#include "ptx/own_arrays.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <set>

#include "ptx/written_arrays.h"

namespace elastic::ptx {
namespace {

constexpr std::int64_t kLargest = std::int64_t{1} << 30;
/// For each array, every step is looked at.
constexpr std::size_t kMostArrays = 4;

/// A parameter or nothing, plus `stride * %ctaid.x`, plus something from `least` to `most`.
struct Place {
  const Operand* parameter = nullptr;
  std::int64_t stride = 0;
  std::int64_t least = 0;
  std::int64_t most = 0;

  bool is_number() const { return parameter == nullptr && stride == 0 && least == most; }
  bool is_own() const { return parameter != nullptr && least >= 0 && most < stride; }
  bool is_in_array_of(const Place& other) const { return *parameter == *other.parameter && stride == other.stride; }
  bool is_within(const Place& other) const {
    return is_in_array_of(other) && least >= other.least && most <= other.most;
  }
};
using Found = std::optional<Place>;

Found checked(const Place& place) {
  return std::max({place.stride, -place.stride, place.most, -place.least}) <= kLargest ? Found(place) : std::nullopt;
}

Found sum(const Found& a, const Found& b) {
  if (!a || !b || (a->parameter != nullptr && b->parameter != nullptr)) return std::nullopt;
  return checked({a->parameter != nullptr ? a->parameter : b->parameter, a->stride + b->stride, a->least + b->least,
                  a->most + b->most});
}

Found product(const Found& a, const Found& b) {
  if (!a || !b || a->parameter != nullptr || !b->is_number() || b->least < 0) return std::nullopt;
  return checked({nullptr, a->stride * b->least, a->least * b->least, a->most * b->least});
}

/// Whether `low` fits in bits that are all 0 in `high`.
bool fits_below(const Found& low, const Found& high) {
  return low && high && low->parameter == nullptr && low->stride == 0 && low->least >= 0 &&
         high->parameter == nullptr && high->least == 0 && high->most == 0 &&
         low->most < (high->stride & -high->stride);
}

class PlaceTrace {
 public:
  PlaceTrace(const Body& body, const ControlFlow& flow) : body_(body), flow_(flow) {}

  Found of_access(const Step& access) {
    const Operand& address = access.instruction->operands[access.meaning.role == Role::store ? 0 : 1];
    if (address.parts.size() != 1) return std::nullopt;
    const std::int64_t offset = address.parts[0].offset;
    return sum(of(body_.base_address(access)), checked({nullptr, 0, offset, offset}));
  }

 private:
  Found of(const Value* value) {
    if (value == nullptr || --budget_ <= 0) return std::nullopt;
    const auto number = static_cast<std::int64_t>(value->number);
    if (value->kind == Value::Kind::integer)
      return number < -kLargest ? std::nullopt : checked({nullptr, 0, number, number});
    const Step* writer = value->is_register() ? flow_.only_writer(value->reg()) : nullptr;
    const bool is_whole = writer != nullptr && body_.writes(*writer).front() == value->reg();
    return is_whole && writer->instruction->operands.size() >= 2 ? of_result(*writer) : std::nullopt;
  }

  Found of_result(const Step& step) {
    const auto operand = [&](std::size_t place) { return of(body_.operand(step, place)); };
    const Operand& source = step.instruction->operands[1];
    if (step.meaning.role == Role::load) {
      const bool is_pointer = step.meaning.space == Space::parameter && step.instruction->opcode.ends_with("64");
      return is_pointer && source.parts.size() == 1 ? Found(Place{&source}) : std::nullopt;
    }
    if (step.meaning.arithmetic == Arithmetic::move && source.text == "%ctaid.x") return Place{.stride = 1};
    if (body_.only_moves(step)) return operand(1);
    switch (step.meaning.arithmetic) {
      case Arithmetic::add: return sum(operand(1), operand(2));
      case Arithmetic::multiply: return product(operand(1), operand(2));
      case Arithmetic::multiply_add: return sum(product(operand(1), operand(2)), operand(3));
      case Arithmetic::shift_left: {
        const Found places = operand(2);
        if (!places || !places->is_number() || places->least < 0 || places->least > 30) return std::nullopt;
        return product(operand(1),
                       Place{nullptr, 0, std::int64_t{1} << places->least, std::int64_t{1} << places->least});
      }
      case Arithmetic::bit_and:
        for (const std::size_t place : {2, 1}) {
          if (const Found mask = operand(place); mask && mask->is_number() && mask->least >= 0)
            return Place{.most = mask->most};
        }
        return std::nullopt;
      case Arithmetic::bit_or: {
        const Found a = operand(1);
        const Found b = operand(2);
        return fits_below(a, b) || fits_below(b, a) ? sum(a, b) : std::nullopt;
      }
      default: return std::nullopt;
    }
  }

  const Body& body_;
  const ControlFlow& flow_;
  int budget_ = 64;  ///< Bounds both the recursion and the work for one access.
};

Found own_place_of(const Body& body, const ControlFlow& flow, const Step& step) {
  const bool is_access = step.meaning.role == Role::load || step.meaning.role == Role::store;
  if (!is_access || step.instruction->operands.size() < 2 ||
      (step.meaning.space != Space::global && step.meaning.space != Space::generic))
    return std::nullopt;
  const Found place = PlaceTrace(body, flow).of_access(step);
  return place && place->is_own() ? place : std::nullopt;
}

}  // namespace

bool mark_own_accesses(const CallGraph& calls, Body& body, const ControlFlow& flow) {
  std::set<Index> with_barrier;
  for (const Step& step : body.steps) {
    if (step.is_sure_barrier()) with_barrier.insert(flow.loop_of(flow.block_of(step)));
  }
  with_barrier.erase(kNone);
  const auto is_repeated = [&](const Step& step) { return with_barrier.contains(flow.loop_of(flow.block_of(step))); };

  bool has_marked = false;
  std::vector<Place> tried;
  for (const Step& store : body.steps) {
    if (store.meaning.role != Role::store || !is_repeated(store)) continue;
    const Found array = own_place_of(body, flow, store);
    if (!array || std::ranges::any_of(tried, [&](const Place& each) { return array->is_within(each); })) continue;
    tried.push_back(*array);
    if (tried.size() > kMostArrays) break;
    const WrittenArrays written(calls, body);
    std::vector<Step*> accesses;
    const bool has_only_own_writes = std::ranges::all_of(body.steps, [&](Step& step) {
      const Found place = own_place_of(body, flow, step);
      const bool is_own = place && place->is_in_array_of(*array);
      // What the loop does not write itself may be somebody's mailbox.
      const bool is_state = is_own && (step.meaning.role == Role::store || place->is_within(*array));
      if (is_state) accesses.push_back(&step);
      return is_own || !written.may_write_array_of(step, store);
    });
    const auto is_read_again = [&](const Step* step) { return step->meaning.role == Role::load && is_repeated(*step); };
    if (!has_only_own_writes || std::ranges::none_of(accesses, is_read_again)) continue;
    for (Step* access : accesses) access->is_own = has_marked = true;
  }
  return has_marked;
}

}  // namespace elastic::ptx
