#include "ptx/products.h"

#include <algorithm>
#include <optional>

#include "ptx/body.h"
#include "ptx/control_flow.h"
#include "ptx/split_registers.h"
#include "ptx/words.h"

namespace elastic::ptx {
namespace {

bool names_no_rounding(const Instruction& instruction, Words operations) {
  return instruction.operands.size() == 3 && is_one_of(instruction.operation(), operations) &&
         starts_with_any(type_of(instruction), {".f", ".bf"}) && !has_any(instruction, {".rn", ".rz", ".rm", ".rp"});
}

bool is_sum(const Instruction& instruction) { return names_no_rounding(instruction, {"add", "sub"}); }
bool is_mul(const Instruction& instruction) { return names_no_rounding(instruction, {"mul"}); }
bool may_end_in_product(const Instruction& instruction) {
  return is_mul(instruction) || instruction.has(".approx") || instruction.has(".full");
}

template <class Test>
bool has_instruction(const Function& function, Test test) {
  return std::ranges::any_of(function.body, [&](const Statement& statement) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    return instruction != nullptr && test(*instruction);
  });
}

/// Follows the products of one function through its registers.
class Products {
 public:
  Products(const Function& function, const Body& body) : body_(body), flow_(body), may_be_product_(body.registers) {
    const bool has_locals = std::ranges::any_of(function.body, [](const Statement& statement) {
      const auto* variable = std::get_if<Variable>(&statement);
      return variable != nullptr && variable->space == ".local";
    });
    // The assembler inlines functions, and keeps local memory in registers.
    const auto is_source = [&](const Step& step) {
      const Space space = step.meaning.space;
      const bool may_be_local =
          space == Space::local || (space == Space::generic && (has_locals || !function.is_kernel));
      return may_end_in_product(*step.instruction) || step.meaning.role == Role::call ||
             (step.meaning.role == Role::load && may_be_local);
    };
    for (const Index parameter : body.parameters) may_be_product_[parameter] = 1;
    std::vector<Edge> copies;
    for (const Step& step : body.steps) {
      for (const Index written : body.writes(step)) {
        if (is_source(step)) may_be_product_[written] = 1;
        if (!may_pass_value_on(step)) continue;
        for (const Value& value : body.reads(step)) {
          if (value.is_register()) copies.push_back({value.reg(), written});
        }
      }
    }
    spread(Graph(body.registers, copies), may_be_product_);
  }

  Term term_of(const Step& sum, std::size_t place) const {
    const auto is_product = [&](const Value& value) {
      return value.place == place && value.is_register() && may_be_product_[value.reg()] != 0;
    };
    if (std::ranges::none_of(body_.reads(sum), is_product)) return {};
    bool is_negated = false;
    const Value* value = body_.has_split_registers ? body_.operand(sum, place) : nullptr;
    // Only unreachable code can hold a cycle of moves.
    for (std::size_t steps = 0; value != nullptr && value->is_register() && steps < body_.steps.size(); ++steps) {
      const Step* writer = flow_.only_writer(value->reg());
      if (writer == nullptr || writer->guard != kNone) break;
      const bool has_sums_type = type_of(*writer->instruction) == type_of(*sum.instruction);
      if (has_sums_type && is_mul(*writer->instruction)) return {Term::Kind::product, writer->instruction, is_negated};
      const bool negates = has_sums_type && writer->is("neg");
      is_negated = is_negated != negates;
      value = negates ? body_.operand(*writer, 1) : body_.copied(*writer);
    }
    return {Term::Kind::untraced};
  }

 private:
  /// Whether the assembler may find that the result is an operand, but for its sign.
  static bool may_pass_value_on(const Step& step) {
    return step.meaning.space == Space::parameter ||
           is_one_of(step.instruction->operation(),
                     {"mov", "neg", "abs", "selp", "slct", "cvt", "prmt", "and", "or", "xor", "lop3", "shl", "shr"});
  }

  const Body& body_;
  const ControlFlow flow_;
  std::vector<std::uint32_t> may_be_product_;  ///< By register.
};

}  // namespace

std::string_view type_of(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  return opcode.substr(std::min(opcode.rfind('.'), opcode.size()));
}

Instruction rounded(Instruction instruction) {
  instruction.opcode.insert(instruction.operation().size(), ".rn");
  return instruction;
}

std::vector<FusibleSum> find_fusible_sums(const Module& module) {
  const Symbols symbols(module);
  std::vector<FusibleSum> sums;
  const auto makes_products = [](const Function* function) { return has_instruction(*function, may_end_in_product); };
  if (std::ranges::none_of(symbols.functions(), makes_products)) return sums;
  Resolver resolver(symbols);
  for (const Item& item : module.items) {
    const auto* function = std::get_if<Function>(&item);
    if (function == nullptr || !has_instruction(*function, is_sum)) continue;
    const Body whole = resolver.resolve(*function);
    const std::optional<Body> split = split_registers(whole, ControlFlow(whole));
    const Body& body = split ? *split : whole;
    const Products products(*function, body);
    for (const Step& step : body.steps) {
      if (!is_sum(*step.instruction)) continue;
      const FusibleSum sum{step.instruction, {products.term_of(step, 1), products.term_of(step, 2)}};
      if (sum.terms[0].kind != Term::Kind::plain || sum.terms[1].kind != Term::Kind::plain) sums.push_back(sum);
    }
  }
  return sums;
}

}  // namespace elastic::ptx
