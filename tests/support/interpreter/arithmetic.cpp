#include "tests/support/interpreter/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tests/support/interpreter/outcome.h"

namespace elastic::interpreter {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

Wide integer_of(std::uint64_t bits, Type type) {
  return type.is_signed() ? Wide{static_cast<std::int64_t>(type.extend(bits))} : Wide{type.extend(bits)};
}

double real_of(std::uint64_t bits, Type type) {
  return type.bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

template <class Number>
std::uint64_t real_bits(Number value, Type type) {
  if (type.bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(static_cast<double>(value));
}

template <class Real>
Real compute_real(Action action, const Op& op, const Inputs& inputs) {
  const auto a = static_cast<Real>(real_of(inputs[0], op.type));
  const auto b = static_cast<Real>(real_of(inputs[1], op.type));
  switch (action) {
    case Action::add: return a + b;
    case Action::sub: return a - b;
    case Action::mul: return a * b;
    case Action::mad: return std::fma(a, b, static_cast<Real>(real_of(inputs[2], op.type)));
    case Action::div: return a / b;
    case Action::min: return std::fmin(a, b);
    case Action::max: return std::fmax(a, b);
    case Action::abs: return std::fabs(a);
    case Action::neg: return -a;
    case Action::sqrt: return std::sqrt(a);
    case Action::rcp: return 1 / a;
    default: throw Outcome{Ending::unknown, "not modelled for floats"};
  }
}

std::uint64_t convert(const Op& op, std::uint64_t bits) {
  if (!op.source_type.is_float()) {
    const Wide value = integer_of(bits, op.source_type);
    return op.type.is_float() ? real_bits(value, op.type) : op.type.extend(static_cast<std::uint64_t>(value));
  }
  double value = real_of(bits, op.source_type);
  if (op.has(Modifier::rni)) value = std::nearbyint(value);
  if (op.has(Modifier::rzi)) value = std::trunc(value);
  if (op.has(Modifier::rmi)) value = std::floor(value);
  if (op.has(Modifier::rpi)) value = std::ceil(value);
  if (op.type.is_float()) return real_bits(value, op.type);
  if (std::isnan(value)) return 0;
  const Wide highest = low_bits(op.type.bits - (op.type.is_signed() ? 1 : 0));
  const Wide lowest = op.type.is_signed() ? -highest - 1 : 0;
  return static_cast<std::uint64_t>(std::clamp(static_cast<Wide>(std::clamp(value, -1e30, 1e30)), lowest, highest));
}

std::uint64_t multiply(const Op& op, Wide a, Wide b) {
  const UnsignedWide product = static_cast<UnsignedWide>(a) * static_cast<UnsignedWide>(b);
  return static_cast<std::uint64_t>(op.has(Modifier::hi) ? product >> op.type.bits : product);
}

std::uint64_t funnel_shift(const Op& op, const Inputs& inputs) {
  const std::uint64_t both = inputs[1] << 32 | (inputs[0] & low_bits(32));
  const std::uint64_t count = op.has(Modifier::clamp) ? std::min<std::uint64_t>(inputs[2], 32) : inputs[2] % 32;
  return op.has(Modifier::left) ? both << count >> 32 : both >> count;
}

std::uint64_t find_top_bit(const Op& op, Wide value) {
  const unsigned width = std::bit_width(static_cast<std::uint64_t>(value < 0 ? ~value : value));
  if (width == 0) return low_bits(32);
  return op.has(Modifier::shiftamt) ? op.type.bits - width : width - 1;
}

std::uint64_t extract_field(Type type, Wide value, std::uint8_t position, std::uint8_t length) {
  if (length == 0) return 0;
  const Type field{type.kind, std::min<std::uint8_t>(length, 64)};
  return field.extend(static_cast<std::uint64_t>(value >> std::min<unsigned>(position, 64)));
}

std::uint64_t insert_field(const Inputs& inputs) {
  const std::uint64_t position = inputs[2] & 0xff;
  if (position >= 64) return inputs[1];
  const std::uint64_t field = low_bits(inputs[3] & 0xff) << position;
  return (inputs[1] & ~field) | (inputs[0] << position & field);
}

std::uint64_t permute_bytes(const Inputs& inputs) {
  const std::uint64_t both = inputs[1] << 32 | (inputs[0] & low_bits(32));
  std::uint64_t result = 0;
  for (unsigned place = 0; place < 4; ++place) {
    const std::uint64_t selector = inputs[2] >> (4 * place);
    const std::uint64_t byte = both >> (8 * (selector & 7)) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * place);
  }
  return result;
}

std::uint64_t truth_table(const Inputs& inputs) {
  std::uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const auto column = [&](unsigned input) { return (row >> (2 - input) & 1) != 0 ? inputs[input] : ~inputs[input]; };
    if ((inputs[3] >> row & 1) != 0) result |= column(0) & column(1) & column(2);
  }
  return result;
}

std::uint64_t reverse_bits(std::uint64_t value, unsigned bits) {
  std::uint64_t result = 0;
  for (unsigned bit = 0; bit < bits; ++bit) result = result << 1 | (value >> bit & 1);
  return result;
}

Wide compute_integer(Action action, const Op& op, const Inputs& inputs) {
  const Wide a = integer_of(inputs[0], op.type);
  const Wide b = integer_of(inputs[1], op.type);
  const auto word = static_cast<std::uint64_t>(a);
  const std::uint32_t shift = std::min<std::uint32_t>(static_cast<std::uint32_t>(inputs[1]), op.type.bits);
  switch (action) {
    case Action::add: return a + b;
    case Action::sub: return a - b;
    case Action::mul: return multiply(op, a, b);
    case Action::mad: return multiply(op, a, b) + inputs[2];
    case Action::div: return b == 0 ? -1 : a / b;
    case Action::rem: return b == 0 ? -1 : a % b;
    case Action::min: return std::min(a, b);
    case Action::max: return std::max(a, b);
    case Action::abs: return a < 0 ? -a : a;
    case Action::neg: return -a;
    case Action::bit_and: return a & b;
    case Action::bit_or: return a | b;
    case Action::bit_xor: return a ^ b;
    case Action::bit_not: return ~a;
    case Action::cnot: return a == 0 ? 1 : 0;
    case Action::shl: return a << shift;
    case Action::shr: return a >> shift;
    case Action::shf: return funnel_shift(op, inputs);
    case Action::popc: return std::popcount(word);
    case Action::clz: return op.type.bits - std::bit_width(word);
    case Action::brev: return reverse_bits(word, op.type.bits);
    case Action::bfind: return find_top_bit(op, a);
    case Action::bfe: return extract_field(op.type, a, inputs[1] & 0xff, inputs[2] & 0xff);
    case Action::bfi: return insert_field(inputs);
    case Action::prmt: return permute_bytes(inputs);
    case Action::lop3: return truth_table(inputs);
    case Action::exch: return b;
    case Action::cas: return a == b ? Wide{inputs[2]} : a;
    case Action::inc: return a >= b ? 0 : a + 1;
    case Action::dec: return a == 0 || a > b ? b : a - 1;
    default: throw Outcome{Ending::unknown, "not modelled for integers"};
  }
}

template <class Number>
bool holds(const Op& op, Number a, Number b) {
  using enum Modifier;
  if (a < b) return op.has(lt) || op.has(le) || op.has(lo) || op.has(ls) || op.has(ne);
  if (a > b) return op.has(gt) || op.has(ge) || op.has(hi) || op.has(hs) || op.has(ne);
  if (a == b) return op.has(eq) || op.has(le) || op.has(ge) || op.has(ls) || op.has(hs);
  return op.has(unordered);
}

}  // namespace

std::uint64_t compute(Action action, const Op& op, const Inputs& inputs) {
  switch (action) {
    case Action::selp: return inputs[2] != 0 ? inputs[0] : inputs[1];
    case Action::cvt: return convert(op, inputs[0]);
    case Action::cvta: return op.has(Modifier::to) ? inputs[0] - window_of(op.space) : inputs[0] + window_of(op.space);
    case Action::isspacep: return inputs[0] >> kWindowShift == window_of(op.space) >> kWindowShift ? 1 : 0;
    default: break;
  }
  if (op.type.is_float()) {
    return op.type.bits == 32 ? real_bits(compute_real<float>(action, op, inputs), op.type)
                              : real_bits(compute_real<double>(action, op, inputs), op.type);
  }
  const auto result = static_cast<std::uint64_t>(compute_integer(action, op, inputs));
  return op.has(Modifier::wide) ? result : op.type.extend(result);
}

bool compare(const Op& op, std::uint64_t left, std::uint64_t right) {
  if (op.type.is_float()) return holds(op, real_of(left, op.type), real_of(right, op.type));
  return holds(op, integer_of(left, op.type), integer_of(right, op.type));
}

}  // namespace elastic::interpreter
