#include "predict/evaluate.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "predict/spread.h"
#include "ptx/words.h"

namespace elastic::predict {
namespace {

using enum Operation;
using Bits = std::uint64_t;
using Sources = std::span<const Estimate>;

std::size_t sources_of(Operation operation) {
  switch (operation) {
    case copy:
    case negate:
    case magnitude:
    case bit_not: return 1;
    case multiply_add:
    case extract:
    case select: return 3;
    case insert: return 4;
    default: return 2;
  }
}

bool is_signed(const Type& type) { return type.kind == Type::Kind::signed_integer; }

bool is_less(const Type& type, Bits a, Bits b) {
  return is_signed(type) ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a < b;
}

__int128 widened(const Type& type, Bits number) {
  return is_signed(type) ? __int128{static_cast<std::int64_t>(number)} : __int128{number};
}

Bits product(const Opcode& opcode, Bits a, Bits b) {
  if (!opcode.takes_high_half) return a * b;
  const auto whole = static_cast<unsigned __int128>(widened(opcode.source, a)) * widened(opcode.source, b);
  return static_cast<Bits>(whole >> opcode.source.bits);
}

/// Each was taken for the number of threads, which a width times a height is too. Their true product would wrap.
bool are_assumed_lengths(Sources factors) {
  return std::ranges::all_of(factors, [](const Estimate& each) {
    return each.certainty == Certainty::assumed && each.numbers.are_equal() &&
           static_cast<std::int64_t>(each.numbers[0]) > 0;
  });
}

Bits shifted_left(Bits number, Bits places) { return places < 64 ? number << places : 0; }

Bits low_bits(Bits count) { return shifted_left(1, count) - 1; }

bool holds(const Opcode& opcode, Bits a, Bits b) {
  switch (opcode.relation) {
    case Relation::equal: return a == b;
    case Relation::unequal: return a != b;
    case Relation::less: return is_less(opcode.source, a, b);
    case Relation::at_most: return !is_less(opcode.source, b, a);
    case Relation::greater: return is_less(opcode.source, b, a);
    case Relation::at_least: break;
  }
  return !is_less(opcode.source, a, b);
}

Bits integer_result(const Opcode& opcode, Sources sources, std::size_t thread) {
  const Type& type = opcode.source;
  const auto raw = [&](std::size_t place) { return sources[place].numbers[thread]; };
  const Bits a = type.extended(raw(0));
  const Bits b = sources.size() > 1 ? type.extended(raw(1)) : 0;
  const auto product_of_sources = [&] {
    return !opcode.takes_high_half && are_assumed_lengths(sources.first(2)) ? std::max(a, b) : product(opcode, a, b);
  };
  switch (opcode.operation) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return product_of_sources();
    case multiply_add: return product_of_sources() + raw(2);
    case divide: return b == 0 ? 0 : static_cast<Bits>(widened(type, a) / widened(type, b));
    case remainder: return b == 0 ? 0 : static_cast<Bits>(widened(type, a) % widened(type, b));
    case least: return is_less(type, a, b) ? a : b;
    case most: return is_less(type, a, b) ? b : a;
    case negate: return -a;
    case magnitude: return is_less(type, a, 0) ? -a : a;
    case bit_not: return ~a;
    case bit_and: return a & b;
    case bit_or: return a | b;
    case bit_xor: return a ^ b;
    case shift_left: return shifted_left(a, b);
    case shift_right: return static_cast<Bits>(widened(type, a) >> std::min<Bits>(b, 64));
    case extract: return b < 64 ? (a >> b) & low_bits(raw(2)) : 0;
    case insert: return b ^ ((b ^ shifted_left(a, raw(2))) & shifted_left(low_bits(raw(3)), raw(2)));
    case select: return raw(2) == 1 ? a : b;
    case compare: return holds(opcode, a, b) ? 1 : 0;
    default: return a;
  }
}

Bits logical_result(const Opcode& opcode, Sources sources, std::size_t thread) {
  // The literal for true may be -1.
  const Bits a = sources[0].numbers[thread] == ~Bits{0} ? 1 : truth_of(sources[0], thread);
  const Bits b = sources.size() > 1 ? truth_of(sources[1], thread) : 0;
  if (opcode.operation == bit_and && (a == 0 || b == 0)) return 0;
  if (opcode.operation == bit_or && (a == 1 || b == 1)) return 1;
  if (a == kMaybe || b == kMaybe) return kMaybe;
  return opcode.operation == bit_not ? a ^ 1 : opcode.operation == bit_xor ? a ^ b : a | b;
}

template <class Function>
Numbers for_each_thread(Sources sources, const Function& of_thread) {
  const bool are_equal = std::ranges::all_of(sources, [](const Estimate& each) { return each.numbers.are_equal(); });
  return are_equal ? Numbers(of_thread(0)) : Numbers::from(of_thread);
}

std::shared_ptr<const Comparison> comparison_of(const Opcode& opcode, Sources sources, Certainty certainty) {
  const auto side = [&](std::size_t place) {
    return for_each_thread(sources.subspan(place, 1),
                           [&](std::size_t thread) { return opcode.source.extended(sources[place].numbers[thread]); });
  };
  double bias = 0;
  if (opcode.relation == Relation::less || opcode.relation == Relation::at_least) bias = 0.5;
  if (opcode.relation == Relation::at_most || opcode.relation == Relation::greater) bias = -0.5;
  return std::make_shared<const Comparison>(Comparison{side(0), side(1), bias, certainty});
}

std::uint64_t array_of(const Opcode& opcode, Sources sources) {
  switch (opcode.operation) {
    case copy:
    case subtract:
    case bit_and: return sources[0].array;
    case add:
    case select: return sources[0].array != 0 ? sources[0].array : sources[1].array;
    case multiply_add: return sources[2].array;
    default: return 0;
  }
}

}  // namespace

Estimate evaluate(const Opcode& opcode, Sources sources) {
  const auto as_data = [&] { return data(std::ranges::any_of(sources, &Estimate::differs_in_a_warp)); };
  if (opcode.operation == opaque || sources.size() != sources_of(opcode.operation)) return as_data();

  Estimate result{.certainty = std::ranges::max(sources, {}, &Estimate::certainty).certainty};
  if (opcode.source.kind == Type::Kind::predicate) {
    result.numbers = for_each_thread(sources, [&](std::size_t t) { return logical_result(opcode, sources, t); });
    result.comparison = sources.front().comparison ? sources.front().comparison : sources.back().comparison;
    result.chance = chance_of_logic(opcode, sources);
    return result;
  }
  const bool chooses_by_data = opcode.operation == select && !sources[2].is_exact();
  if (result.certainty == Certainty::unknown || (opcode.operation == compare && !result.is_exact())) {
    result = as_data();
  } else {
    result.numbers = for_each_thread(
        sources, [&](std::size_t thread) { return opcode.result.extended(integer_result(opcode, sources, thread)); });
    if (opcode.operation == compare) result.comparison = comparison_of(opcode, sources, result.certainty);
    if (chooses_by_data && sources[2].differs_in_a_warp()) result = as_data();
  }
  if (!result.is_exact()) describe_data(opcode, sources, result);
  result.array = array_of(opcode, sources);
  return result;
}

std::optional<Estimate> compare_with_huge_constant(const ptx::Instruction& instruction) {
  constexpr double kHuge = 1e5;
  if (instruction.operation() != "setp" || instruction.operands.size() != 3) return std::nullopt;
  const std::string_view literal = instruction.operands[2].text;
  const bool is_single = ptx::starts_with_any(literal, {"0f", "0F"});
  if (!is_single && !ptx::starts_with_any(literal, {"0d", "0D"})) return std::nullopt;
  Bits bits = 0;
  std::from_chars(literal.data() + 2, literal.data() + literal.size(), bits, 16);
  const double constant =
      is_single ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  if (!(constant >= kHuge)) return std::nullopt;
  const bool is_true = ptx::starts_with_any(instruction.opcode, {"setp.lt", "setp.le", "setp.ne"});
  return Estimate{Certainty::assumed, is_true ? 1U : 0U};
}

}  // namespace elastic::predict
