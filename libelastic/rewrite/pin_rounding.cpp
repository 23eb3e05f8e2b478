// Afterwards each fusible sum names its rounding, so that the assembler has no choice. One that is fused is an `fma`
// of copies of its product's factors, since the registers that held them may have been written again.

#include <map>

#include "ptx/products.h"
#include "rewrite/passes.h"
#include "rewrite/snippet.h"
#include "rewrite/walk.h"
#include "support/text.h"

namespace elastic::rewrite {
namespace {

using Replacements = std::map<const ptx::Instruction*, std::vector<ptx::Statement>>;

/// Halves have no type that `mov` takes.
std::string_view register_type_for(std::string_view type) {
  if (type == ".f32" || type == ".f64") return type;
  if (type == ".f32x2") return ".b64";
  return type.ends_with("x2") ? ".b32" : ".b16";
}

class Pinner {
 public:
  void pin(const ptx::FusibleSum& sum, Pin pin) {
    const ptx::Instruction& instruction = *sum.instruction;
    if (pin == Pin::separate) replacements_[&instruction] = {ptx::rounded(instruction)};
    if (pin == Pin::fuses_first || pin == Pin::fuses_second) fuse(sum, pin == Pin::fuses_first ? 0 : 1);
  }

  void apply(ptx::Function& function) {
    std::vector<ptx::Statement> declarations;
    std::vector<ptx::Statement> body;
    for (ptx::Statement& statement : function.body) {
      const auto found = replacements_.find(std::get_if<ptx::Instruction>(&statement));
      if (found == replacements_.end()) {
        body.push_back(std::move(statement));
        continue;
      }
      // Inline PTX has a scope for each instruction, which its copies must outlive.
      for (ptx::Statement& added : found->second)
        (std::holds_alternative<ptx::Variable>(added) ? declarations : body).push_back(std::move(added));
    }
    body.insert(body.begin(), declarations.begin(), declarations.end());
    old_bodies_.push_back(std::exchange(function.body, std::move(body)));
  }

 private:
  void fuse(const ptx::FusibleSum& sum, std::size_t fused) {
    const ptx::Instruction& instruction = *sum.instruction;
    const ptx::Term& term = sum.terms.at(fused);
    const bool subtracts = instruction.operation() == "sub";
    // Before the product, which may overwrite a factor.
    std::vector<ptx::Statement> copies;
    ptx::Instruction fma = ptx::rounded(instruction);
    fma.opcode.replace(0, instruction.operation().size(), "fma");
    fma.operands = {instruction.operands[0], copy(*term.mul, 1, term.is_negated != (subtracts && fused == 1), copies),
                    copy(*term.mul, 2, false, copies)};
    std::vector<ptx::Statement>& product = replacements_.try_emplace(term.mul, 1, *term.mul).first->second;
    product.insert(product.begin(), copies.begin(), copies.end());

    std::vector<ptx::Statement>& replacement = replacements_[&instruction];
    fma.operands.push_back(copy(instruction, 2 - fused, subtracts && fused == 0, replacement));
    replacement.emplace_back(std::move(fma));
  }

  ptx::Operand copy(const ptx::Instruction& reader, std::size_t place, bool negates,
                    std::vector<ptx::Statement>& into) {
    const std::string_view type = ptx::type_of(reader);
    ptx::Operand name = name_operand(concat(kRegisterPrefix, "operand", registers_++));
    into.emplace_back(ptx::Variable{.space = ".reg", .type = std::string(register_type_for(type)), .name = name.text});
    into.emplace_back(ptx::Instruction{.opcode = negates ? concat("neg", type) : concat("mov", register_type_for(type)),
                                       .operands = {name, reader.operands[place]}});
    return name;
  }

  Replacements replacements_;
  std::vector<std::vector<ptx::Statement>> old_bodies_;  ///< Kept, so that no instruction gets a known address.
  std::size_t registers_ = 0;
};

}  // namespace

void pin_rounding(ptx::Module& module, std::span<const Pin> pins) {
  if (pins.empty()) return;
  const std::vector<ptx::FusibleSum> sums = ptx::find_fusible_sums(module);
  Pinner pinner;
  for (std::size_t i = 0; i < pins.size(); ++i) pinner.pin(sums.at(i), pins[i]);
  for_each_function(module, [&](ptx::Function& function) { pinner.apply(function); });
}

}  // namespace elastic::rewrite
