#include "sass/arithmetic.h"

#include <algorithm>
#include <array>

namespace elastic::sass {
namespace {

using Chain = std::vector<Arithmetic>;

constexpr unsigned kTakesCarry = 74;
constexpr unsigned kIsSigned = 73;
constexpr unsigned kUpperHalf = 80;
constexpr unsigned kComparesUpperHalves = 72;
constexpr Bits kComparison{76, 3};
constexpr Bits kCombination{74, 2};
constexpr Bits kTruthTable{72, 8};

Operand first_of(Operand operand) {
  operand.count = std::min<std::uint8_t>(operand.count, 1);
  operand.is_negated = false;
  return operand;
}

Chain sum_of(const Instruction& instruction) {
  // Beside the carry, these say that it adds pairs of halves.
  if (instruction.word[{73, 2}] != 0) return {};
  std::vector<Operand> terms(instruction.reads.begin(), instruction.reads.begin() + 3);
  std::erase_if(terms, [](const Operand& term) { return term.is_number(0); });
  std::ranges::stable_sort(terms, {}, &Operand::is_negated);
  if (terms.empty() || terms[0].is_negated) terms.insert(terms.begin(), Operand{});
  Chain chain = {{"mov.b32", {terms[0]}}};
  for (std::size_t i = 1; i < terms.size(); ++i) {
    const std::string_view opcode = terms[i].is_negated ? "sub.s32" : "add.s32";
    if (i == 1) {
      chain[0] = {opcode, {terms[0], first_of(terms[1])}};
    } else {
      chain.push_back({opcode, {first_of(terms[i])}});
    }
  }
  return chain;
}

Chain product_of(Operand a, Operand b, Operand c) {
  if (a.is_number(0) || b.is_number(0)) return c.is_negated ? Chain{} : Chain{{"mov.b32", {first_of(c)}}};
  if (b.is_number(1) && !c.is_number(0)) return {{c.is_negated ? "sub.s32" : "add.s32", {first_of(a), first_of(c)}}};
  if (b.is_negated || c.is_negated) return {};
  if (b.is_number(1)) return {{"mov.b32", {first_of(a)}}};
  return {{"mad.lo.s32", {first_of(a), first_of(b), first_of(c)}}};
}

Chain shift_and_sum_of(const Instruction& instruction) {
  const auto& [a, b, c, carry, unused, unused_too] = instruction.reads;
  const auto places = static_cast<std::uint32_t>(instruction.word[{75, 5}]);
  if (instruction.word[{kIsSigned, 2}] != 0 || a.is_negated || b.is_negated || instruction.word[field::kForm] == 2)
    return {};
  if (!instruction.word.has(kUpperHalf)) return product_of(a, {.number = 1U << places}, b);
  if (!c.is_number(0) || places == 0) return {};
  return {{"shr.u32", {a, {.number = 32 - places}}}, {"add.s32", {b}}};
}

/// The two sources are the halves of what it shifts.
Chain shift_of(const Instruction& instruction) {
  const Operand low = first_of(instruction.reads[0]);
  const Operand places = first_of(instruction.reads[1]);
  const Operand high = first_of(instruction.reads[2]);
  const bool wraps = instruction.word.has(75);
  const bool goes_right = instruction.word.has(76);
  const bool is_long = !instruction.word.has(74);
  if (wraps || is_long || goes_right != instruction.word.has(kUpperHalf)) return {};
  if (!goes_right) return {{"shl.b32", {low, places}}};
  return {{instruction.word.has(73) ? "shr.u32" : "shr.s32", {high, places}}};
}

/// Its table has a bit for each combination of its sources, the first of which counts most.
Chain logic_of(const Instruction& instruction) {
  const Operand a = first_of(instruction.reads[0]);
  const Operand b = first_of(instruction.reads[1]);
  const Operand c = first_of(instruction.reads[2]);
  const std::uint64_t without_third = instruction.word[kTruthTable] & 0x55;
  switch (c.is_number(0) ? 3 * without_third : instruction.word[kTruthTable]) {
    case 0xc0: return {{"and.b32", {a, b}}};
    case 0xfc: return {{"or.b32", {a, b}}};
    case 0x3c: return {{"xor.b32", {a, b}}};
    case 0xf8: return {{"and.b32", {c, b}}, {"or.b32", {a}}};
    case 0xec: return {{"and.b32", {a, c}}, {"or.b32", {b}}};
    case 0xea: return {{"and.b32", {a, b}}, {"or.b32", {c}}};
    default: return {};
  }
}

Chain comparison_of(const Instruction& instruction) {
  constexpr std::array<std::array<std::string_view, 2>, 8> kTests = {{{},
                                                                      {"setp.lt.u32", "setp.lt.s32"},
                                                                      {"setp.eq.u32", "setp.eq.s32"},
                                                                      {"setp.le.u32", "setp.le.s32"},
                                                                      {"setp.gt.u32", "setp.gt.s32"},
                                                                      {"setp.ne.u32", "setp.ne.s32"},
                                                                      {"setp.ge.u32", "setp.ge.s32"},
                                                                      {}}};
  constexpr std::array<std::string_view, 4> kCombinations = {"and.pred", "or.pred", "xor.pred", ""};
  const Word word = instruction.word;
  const std::string_view test = kTests[word[kComparison]][word[{kIsSigned, 1}]];
  const std::string_view combination = kCombinations[word[kCombination]];
  if (test.empty() || combination.empty() || word.has(kComparesUpperHalves)) return {};
  Chain chain = {{test, {first_of(instruction.reads[0]), first_of(instruction.reads[1])}}};
  if (word[kCombination] != 0 || !instruction.reads[2].is_true())
    chain.push_back({combination, {instruction.reads[2]}});
  return chain;
}

}  // namespace

std::vector<Arithmetic> arithmetic_of(const Instruction& instruction) {
  const auto& reads = instruction.reads;
  switch (instruction.kind()) {
    case Kind::move: return {{"mov.b32", {first_of(reads[0])}}};
    case Kind::add: return sum_of(instruction);
    case Kind::multiply_add:
      return instruction.word.has(kTakesCarry) ? Chain{} : product_of(reads[0], reads[1], reads[2]);
    case Kind::shift_add: return shift_and_sum_of(instruction);
    case Kind::shift: return shift_of(instruction);
    case Kind::logic: return logic_of(instruction);
    case Kind::compare: return comparison_of(instruction);
    default: return {};
  }
}

bool ends_long_equality(const Instruction& instruction) {
  const Word word = instruction.word;
  return instruction.kind() == Kind::compare && word.has(kComparesUpperHalves) && word[kCombination] == 0 &&
         instruction.reads[2].is_true() && (tests_for_equal(instruction) || word[kComparison] == 5);
}

bool tests_for_equal(const Instruction& comparison) { return comparison.word[kComparison] == 2; }

}  // namespace elastic::sass
