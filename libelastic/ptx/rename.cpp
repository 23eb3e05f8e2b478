#include "ptx/rename.h"

#include "ptx/local_names.h"
#include "ptx/parse_declaration.h"
#include "ptx/words.h"

namespace elastic::ptx {
namespace {

class Renamer {
 public:
  /// `locals` is null outside functions.
  Renamer(const Renames& renames, LocalNames* locals) : renames_(renames), locals_(locals) {}

  void name(std::string& text) const {
    if (const std::string* fresh = replacement_for(text)) text = *fresh;
  }

  void operator()(Instruction& instruction) const {
    for (Operand& operand : instruction.operands) (*this)(operand);
  }
  void operator()(Operand& operand) const {
    if (operand.kind == Operand::Kind::name) name(operand.text);
    for (Operand& part : operand.parts) (*this)(part);
  }
  void operator()(Variable& variable) const {
    if (!variable.mentions.empty()) names_within(variable.initializer);
    for (std::string& mention : variable.mentions) name(mention);
  }
  void operator()(Directive& directive) const {
    if (is_one_of(directive.name, {".alias", ".calltargets"})) names_within(directive.arguments);
  }
  template <class Other>
  void operator()(Other& /*statement*/) const {}

 private:
  const std::string* replacement_for(std::string_view text) const {
    const auto entry = renames_.find(text);
    if (entry == renames_.end()) return nullptr;
    return locals_ == nullptr || locals_->find(text).kind == LocalNames::Name::Kind::absent ? &entry->second : nullptr;
  }

  void names_within(std::string& text) const {
    std::string renamed;
    const char* copied = text.data();
    for (const std::string_view old : names_in(text)) {
      if (const std::string* fresh = replacement_for(old)) {
        renamed.append(copied, old.data()).append(*fresh);
        copied = old.data() + old.size();
      }
    }
    text = renamed.append(copied, text.c_str() + text.size());
  }

  const Renames& renames_;
  LocalNames* locals_;
};

void rename_within(Function& function, const Renames& renames) {
  LocalNames locals(function);
  for (Statement& statement : function.body) {
    std::visit(Renamer(renames, &locals), statement);
    locals.pass(statement);
  }
}

}  // namespace

void rename(Module& module, const Renames& renames) {
  const Renamer renamer(renames, nullptr);
  for (Item& item : module.items) {
    std::visit(renamer, item);
    if (auto* variable = std::get_if<Variable>(&item)) renamer.name(variable->name);
    if (auto* function = std::get_if<Function>(&item)) {
      renamer.name(function->name);
      rename_within(*function, renames);
    }
  }
}

}  // namespace elastic::ptx
