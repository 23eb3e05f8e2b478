#include "ptx/lane_bits.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>

#include "ptx/words.h"

namespace elastic::ptx {
namespace {

using Outcome = std::optional<Bits>;

constexpr int kLaneBits = 5;
/// No fact reaches past this bit, so all hold for 16-bit types too.
constexpr int kMostBits = 15;

Outcome bits(int from_lane, int zeros, bool is_natural) {
  if (from_lane > kMostBits) return std::nullopt;
  return Bits{static_cast<std::uint8_t>(std::max(from_lane, 0)),
              static_cast<std::uint8_t>(std::clamp(zeros, 0, kMostBits)), is_natural};
}

/// Only numbers that mean the same as signed and unsigned words are kept.
Bits constant(std::int64_t number) {
  const bool is_natural = number >= 0 && number <= std::numeric_limits<std::int32_t>::max();
  Bits result = *bits(0, std::countr_zero(static_cast<std::uint64_t>(number)), is_natural);
  if (is_natural) result.constant = number;
  return result;
}

Bits either(const Bits& a, const Bits& b) {
  return {std::max(a.from_lane, b.from_lane), std::min(a.zeros, b.zeros), a.is_natural && b.is_natural,
          a.constant == b.constant ? a.constant : std::nullopt};
}

/// Whether adding `other` carries nothing out of the lane bits of `value`.
bool clears_lane_bits(const Bits& other, const Bits& value) {
  return other.from_lane == 0 && other.zeros >= value.from_lane;
}

Outcome sum(const Bits& a, const Bits& b) {
  if (a.constant && b.constant) return constant(*a.constant + *b.constant);
  return clears_lane_bits(a, b) || clears_lane_bits(b, a) ? Outcome(either(a, b)) : std::nullopt;
}

Outcome difference(const Bits& a, const Bits& b) {
  if (a.constant && b.constant) return constant(*a.constant - *b.constant);
  return clears_lane_bits(b, a) ? bits(a.from_lane, std::min(a.zeros, b.zeros), false) : std::nullopt;
}

Outcome product(Bits a, Bits b) {
  if (a.constant && b.constant) return constant(*a.constant * *b.constant);
  if (a.constant == 0 || b.constant == 0) return constant(0);
  if (b.from_lane > 0) std::swap(a, b);
  // A large factor is a hash's, which is meant to overflow.
  const bool is_small = std::max(a.constant.value_or(0), b.constant.value_or(0)) < 1 << kMostBits;
  const bool is_natural = a.is_natural && b.is_natural && is_small;
  if (a.from_lane == 0) return bits(0, a.zeros + b.zeros, is_natural);
  if (b.constant != std::int64_t{1} << b.zeros) return std::nullopt;
  return bits(a.from_lane + b.zeros, a.zeros + b.zeros, is_natural);
}

Outcome shifted_left(const Bits& a, const Bits& count) {
  if (count.constant && *count.constant < 31) return product(a, constant(std::int64_t{1} << *count.constant));
  return a.from_lane == 0 && count.from_lane == 0 ? bits(0, a.zeros, false) : std::nullopt;
}

Outcome shifted_right(const Bits& a, const Bits& count, std::int64_t width) {
  if (!count.constant) return a.from_lane == 0 && count.from_lane == 0 ? bits(0, 0, a.is_natural) : std::nullopt;
  if (a.is_natural && *count.constant >= width - 1) return constant(0);
  const int places = static_cast<int>(std::min(*count.constant, width - 1));
  if (a.constant) return constant(*a.constant >> places);
  return bits(a.from_lane - places, a.zeros - places, a.is_natural);
}

Outcome quotient(const Bits& a, const Bits& b, bool is_signed) {
  // Signed division rounds negative numbers the other way.
  const bool rounds_down = !is_signed || a.is_natural || a.from_lane == 0;
  return rounds_down && clears_lane_bits(b, a) ? bits(0, 0, a.is_natural && b.is_natural) : std::nullopt;
}

Outcome masked(const Bits& a, const Bits& b) {
  if (a.constant && b.constant) return constant(*a.constant & *b.constant);
  const int zeros = std::max(a.zeros, b.zeros);
  const int from_lane = std::max(a.from_lane, b.from_lane);
  return bits(zeros >= from_lane ? 0 : from_lane, zeros, a.is_natural || b.is_natural);
}

Outcome merged(const Bits& a, const Bits& b, bool is_exclusive) {
  if (a.constant && b.constant) return constant(is_exclusive ? *a.constant ^ *b.constant : *a.constant | *b.constant);
  return either(a, b);
}

/// `a < b` and `a >= b` cut between two warps if b is a multiple of their size; `a <= b` and `a > b` if b + 1 is.
Outcome comparison(const Instruction& instruction, Bits a, Bits b) {
  const bool cuts_below = has_any(instruction, {".lt", ".lo", ".ge", ".hs"});
  if (!cuts_below && !has_any(instruction, {".le", ".ls", ".gt", ".hi"})) return std::nullopt;
  const bool is_mirrored = b.from_lane > 0;
  if (is_mirrored) std::swap(a, b);
  if (cuts_below == is_mirrored) {
    if (!b.constant) return std::nullopt;
    b = constant(*b.constant + 1);
  }
  return clears_lane_bits(b, a) ? Outcome(Bits{}) : std::nullopt;
}

Graph readers_in(const Body& body) {
  std::vector<Edge> edges;
  for (Index step = 0; step < body.steps.size(); ++step) {
    if (body.steps[step].meaning.role != Role::compute) continue;
    for (const Value& value : body.reads(body.steps[step])) {
      if (value.is_register()) edges.push_back({value.reg(), step});
    }
  }
  return {body.registers, edges};
}

}  // namespace

LaneBits::LaneBits(const Body& body, const ControlFlow& flow, Group group)
    : body_(body), group_(group), registers_(body.registers) {
  // Among a block's threads only constants matter, and most kernels are cleared without them.
  if (group == Group::block && !body.has_split_registers) return;
  for (Index reg = 0; reg < body.registers; ++reg) {
    if (flow.writers()[reg].empty()) registers_[reg] = Bits{};
  }
  for (const Index parameter : body.parameters) registers_[parameter] = Bits{};

  // Facts only weaken, and each register's can do so a bounded number of times.
  const Graph readers = readers_in(body);
  std::vector<Index> pending;
  std::vector<bool> is_pending(body.steps.size(), true);
  for (Index step = count_of(body.steps); step > 0; --step) pending.push_back(step - 1);
  while (!pending.empty()) {
    const Step& step = body.steps[pending.back()];
    is_pending[pending.back()] = false;
    pending.pop_back();
    if (!is_ready(step)) continue;
    const Bits result = result_of(step).value_or(Bits{});
    for (const Index reg : body.writes(step)) {
      const Bits joined = registers_[reg] ? either(*registers_[reg], result) : result;
      if (registers_[reg] == joined) continue;
      registers_[reg] = joined;
      for (const Index reader : readers[reg]) {
        if (!is_pending[reader]) pending.push_back(reader);
        is_pending[reader] = true;
      }
    }
  }
}

Bits LaneBits::of(const Value& value) const {
  if (value.kind == Value::Kind::integer) return constant(static_cast<std::int64_t>(value.number));
  if (value.is_register()) return registers_[value.reg()].value_or(Bits{});
  if (value.kind != Value::Kind::special || group_ == Group::block) return {};
  switch (static_cast<Special>(value.number)) {
    case Special::lane: return {kLaneBits, 0, true};
    case Special::column: return *bits(group_ == Group::warp ? 0 : kLaneBits, 0, true);
    case Special::row: return group_ == Group::warp_of_one_row ? constant(0) : Bits{0, 0, true};
    case Special::width: return *bits(0, group_ == Group::warp_of_whole_rows ? kLaneBits : 0, true);
    case Special::uniform: return {0, 0, true};
    default: return {};
  }
}

bool LaneBits::is_ready(const Step& step) const {
  const auto is_known = [this](const Value& value) {
    return !value.is_register() || registers_[value.reg()].has_value();
  };
  return step.meaning.role != Role::compute || std::ranges::all_of(body_.reads(step), is_known);
}

std::optional<Bits> LaneBits::result_of(const Step& step) const {
  const std::span<const Value> values = body_.reads(step);
  if (step.meaning.arithmetic != Arithmetic::none && std::ranges::all_of(values, &Value::is_whole)) {
    if (const Outcome result = arithmetic(step)) return result;
  }
  const bool reads_lane = std::ranges::any_of(values, [this](const Value& value) { return of(value).from_lane > 0; });
  return reads_lane ? std::nullopt : Outcome(Bits{});
}

std::optional<Bits> LaneBits::arithmetic(const Step& step) const {
  const std::span<const Value> values = body_.reads(step);
  if (values.empty()) return std::nullopt;
  const std::string_view type = std::string_view(step.instruction->opcode).substr(step.instruction->opcode.size() - 3);
  const Bits a = of(values[0]);
  if (body_.copied(step) != nullptr || step.meaning.arithmetic == Arithmetic::convert) {
    return step.instruction->opcode.find("16") == std::string::npos ? a : bits(a.from_lane, a.zeros, false);
  }
  if (values.size() < 2) return std::nullopt;
  const Bits b = of(values[1]);
  switch (step.meaning.arithmetic) {
    case Arithmetic::add: return sum(a, b);
    case Arithmetic::subtract: return difference(a, b);
    case Arithmetic::multiply: return product(a, b);
    case Arithmetic::divide: return quotient(a, b, type.starts_with('s'));
    case Arithmetic::shift_left: return shifted_left(a, b);
    case Arithmetic::shift_right: return shifted_right(a, b, type.ends_with("64") ? 64 : 32);
    case Arithmetic::bit_and: return masked(a, b);
    case Arithmetic::bit_or: return merged(a, b, false);
    case Arithmetic::bit_xor: return merged(a, b, true);
    case Arithmetic::select: return either(a, b);
    case Arithmetic::compare: return a.from_lane + b.from_lane > 0 ? comparison(*step.instruction, a, b) : Bits{};
    case Arithmetic::extract:
      if (!b.constant || *b.constant >= 32 || type.starts_with('s') || !of(values.back()).constant) return std::nullopt;
      return bits(a.from_lane - static_cast<int>(*b.constant), 0, a.is_natural);
    case Arithmetic::multiply_add: {
      const Outcome scaled = product(a, b);
      return scaled ? sum(*scaled, of(values.back())) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

}  // namespace elastic::ptx
