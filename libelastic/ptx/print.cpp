#include "ptx/print.h"

#include "ptx/parse_declaration.h"
#include "support/text.h"

namespace elastic::ptx {
namespace {

class Printer {
 public:
  std::string module(const Module& module) && {
    write(concat(".version ", module.version / 10, '.', module.version % 10), "\n.target ");
    join(module.targets, ", ", [this](const std::string& target) { write(target); });
    write(concat("\n.address_size ", module.address_size), "\n\n");
    for (const Item& item : module.items) {
      std::visit([this](const auto& node) { line(node); }, item);
    }
    return std::move(text_);
  }

 private:
  template <class... Parts>
  void write(const Parts&... parts) {
    ((text_ += parts), ...);
  }

  void word(const std::string& text) {
    if (!text.empty()) write(text, ' ');
  }

  template <class Element, class Write>
  void join(const std::vector<Element>& elements, std::string_view separator, Write write_element) {
    for (const Element& element : elements) {
      if (&element != elements.data()) write(separator);
      write_element(element);
    }
  }

  void operands(const std::vector<Operand>& all, std::string_view open, std::string_view separator,
                std::string_view close) {
    write(open);
    join(all, separator, [this](const Operand& part) { operand(part); });
    write(close);
  }

  void operand(const Operand& operand) {
    switch (operand.kind) {
      case Operand::Kind::name:
        write(operand.negated ? "!" : "", operand.text);
        if (!operand.parts.empty()) operands(operand.parts, "[", ", ", "]");
        if (operand.offset != 0) write('+', std::to_string(operand.offset));
        break;
      case Operand::Kind::literal: write(operand.text); break;
      case Operand::Kind::address: operands(operand.parts, "[", ", ", "]"); break;
      case Operand::Kind::vector: operands(operand.parts, "{", ", ", "}"); break;
      case Operand::Kind::list: operands(operand.parts, "(", ", ", ")"); break;
      case Operand::Kind::pair: operands(operand.parts, "", "|", ""); break;
    }
  }

  void declaration(const Variable& variable) {
    const bool is_pointer = variable.attributes.find(".ptr") != std::string::npos;
    word(variable.linkage);
    word(variable.space);
    if (!is_pointer) word(variable.attributes);
    if (variable.alignment != 0) word(concat(".align ", variable.alignment));
    if (variable.lanes != 1) word(concat(".v", variable.lanes));
    word(variable.type);
    if (is_pointer) word(variable.attributes);
    write(variable.name);
    if (variable.range != 0) write(concat('<', variable.range, '>'));
    for (const std::uint64_t dimension : variable.dimensions) {
      write('[', dimension == 0 ? std::string() : std::to_string(dimension), ']');
    }
    if (!variable.initializer.empty()) write(" = ", variable.initializer);
  }

  void parameters(const std::vector<Variable>& all, std::string_view before_each) {
    write('(');
    join(all, ",", [&](const Variable& parameter) {
      write(before_each);
      declaration(parameter);
    });
    write(')');
  }

  void line(const Function& function) {
    word(function.linkage);
    write(function.is_kernel ? ".entry " : ".func ");
    word(function.attributes);
    if (!function.results.empty()) {
      parameters(function.results, "");
      write(' ');
    }
    write(function.name);
    parameters(function.parameters, "\n\t");
    write('\n');
    for (const Directive& directive : function.directives) line(directive);
    if (!function.is_defined) {
      write(";\n");
      return;
    }
    write("{\n");
    for (const Statement& statement : function.body) {
      if (!std::holds_alternative<Label>(statement)) write('\t');
      std::visit([this](const auto& node) { line(node); }, statement);
    }
    write("}\n\n");
  }

  void line(const Instruction& instruction) {
    if (!instruction.guard.empty()) write(instruction.guard_negated ? "@!" : "@", instruction.guard, ' ');
    write(instruction.opcode);
    operands(instruction.operands, instruction.operands.empty() ? "" : " ", ", ", ";\n");
  }

  void line(const Variable& variable) {
    declaration(variable);
    write(";\n");
  }

  void line(const Directive& directive) {
    write(directive.name, directive.arguments.empty() ? "" : " ", directive.arguments);
    write(ends_with_semicolon(directive.name) ? ";\n" : "\n");
  }

  void line(const Label& label) { write(label.name, ":\n"); }
  void line(ScopeBegin /*brace*/) { write("{\n"); }
  void line(ScopeEnd /*brace*/) { write("}\n"); }

  std::string text_;
};

}  // namespace

std::string print(const Module& module) { return Printer().module(module); }

}  // namespace elastic::ptx
