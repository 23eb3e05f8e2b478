#include "predict/spread.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace elastic::predict {
namespace {

using enum Operation;

constexpr double kEven = 0.5;

/// Of a number that all threads share, and otherwise no bound.
double size_of(const Estimate& estimate, const Type& type) {
  if (!estimate.is_exact() || !estimate.numbers.are_equal()) return kUnbounded;
  const std::uint64_t number = type.extended(estimate.numbers[0]);
  return type.kind == Type::Kind::signed_integer ? std::abs(static_cast<double>(static_cast<std::int64_t>(number)))
                                                 : static_cast<double>(number);
}

double spread_in(const Estimate& estimate) {
  if (!estimate.is_exact()) return estimate.spread;
  if (estimate.numbers.are_equal()) return 0;
  std::uint64_t least = estimate.numbers[0];
  std::uint64_t most = least;
  for (std::size_t thread = 1; thread < kSampledThreads; ++thread) {
    least = std::min(least, estimate.numbers[thread]);
    most = std::max(most, estimate.numbers[thread]);
  }
  return static_cast<double>(most - least);
}

double chance_in(const Estimate& predicate) {
  const bool is_certain = predicate.numbers.are_equal() && truth_of(predicate, 0) != kMaybe;
  return is_certain ? static_cast<double>(truth_of(predicate, 0)) : predicate.chance;
}

double spread_of(const Opcode& opcode, std::span<const Estimate> sources) {
  const auto spread = [&](std::size_t place) { return spread_in(sources[place]); };
  const auto size = [&](std::size_t place) { return size_of(sources[place], opcode.source); };
  const auto product = [&] {
    if (opcode.takes_high_half) return kUnbounded;
    return size(0) == kUnbounded ? spread(0) * size(1) : spread(1) * size(0);
  };
  const auto unlimited = [&]() -> double {
    switch (opcode.operation) {
      case copy: return spread(0);
      case add:
      case subtract:
      case bit_or: return spread(0) + spread(1);
      case multiply: return product();
      case multiply_add: return product() + spread(2);
      case bit_and: return std::min(size(0), size(1));
      case remainder: return std::max(0.0, size(1) - 1);
      case shift_left: return size(1) < 64 ? std::ldexp(spread(0), static_cast<int>(size(1))) : kUnbounded;
      case shift_right:
        return size(1) < 64 ? std::ldexp(1, static_cast<int>(opcode.source.bits - size(1))) - 1 : kUnbounded;
      case extract: return size(2) < 64 ? std::ldexp(1, static_cast<int>(size(2))) - 1 : kUnbounded;
      case insert: return size(2) < 64 ? std::ldexp(spread(0), static_cast<int>(size(2))) + spread(1) : kUnbounded;
      case select: return std::max(size(0), size(1));
      default: return kUnbounded;
    }
  };
  // A bound near that of the type says nothing.
  constexpr double kWidest = 1ULL << 31;
  const double bound = unlimited();
  // A shift by more than the type's width would give less than nothing.
  return bound < kWidest ? std::max(bound, 0.0) : kUnbounded;
}

double chance_of(const Opcode& opcode, std::span<const Estimate> sources) {
  const Estimate& last = sources.back();
  if (opcode.operation == copy) return last.chance;
  if (opcode.operation == add && last.is_exact()) return sources[0].chance;
  if (opcode.operation == compare) {
    const double of_equality = std::min(sources[0].chance, last.chance);
    if (opcode.relation == Relation::equal) return of_equality;
    return opcode.relation == Relation::unequal ? 1 - of_equality : kEven;
  }
  if (size_of(last, opcode.source) == kUnbounded) return kEven;
  if (opcode.operation == bit_and) return std::ldexp(1, -std::popcount(opcode.source.extended(last.numbers[0])));
  return opcode.operation == remainder ? 1 / std::max(1.0, size_of(last, opcode.source)) : kEven;
}

/// Offsets, wrapping and scaling to bytes keep neighbours together. Anything else may be a hash.
std::uint64_t origin_of(const Opcode& opcode, std::span<const Estimate> sources) {
  const Operation operation = opcode.operation;
  const bool scales =
      (operation == multiply || operation == multiply_add || operation == shift_left) && opcode.result.bits == 64;
  const bool shifts = operation == copy || operation == add || operation == subtract || operation == bit_and;
  if ((!scales && !shifts) || std::ranges::count(sources, Certainty::unknown, &Estimate::certainty) != 1) return 0;
  return std::ranges::find(sources, Certainty::unknown, &Estimate::certainty)->origin;
}

}  // namespace

void describe_data(const Opcode& opcode, std::span<const Estimate> sources, Estimate& result) {
  result.spread = spread_of(opcode, sources);
  result.chance = chance_of(opcode, sources);
  result.origin = origin_of(opcode, sources);
}

double chance_of_logic(const Opcode& opcode, std::span<const Estimate> sources) {
  if (opcode.operation == copy) return sources[0].chance;
  if (opcode.operation == bit_not) return 1 - sources[0].chance;
  if (opcode.operation == bit_and) return chance_in(sources[0]) * chance_in(sources[1]);
  if (opcode.operation == bit_or) return 1 - (1 - chance_in(sources[0])) * (1 - chance_in(sources[1]));
  return kEven;
}

}  // namespace elastic::predict
