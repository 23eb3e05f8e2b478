#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The syntax tree of a PTX module. Keywords keep their leading dot, as in ".global" and ".u32".
namespace elastic::ptx {

struct Operand {
  enum class Kind : std::uint8_t {
    name,     ///< %r1, %ctaid.x, a variable, a label, a function or `_`, plus `offset`; `a[i]` has parts.
    literal,  ///< A number as it was written, with its sign. Constant expressions are folded.
    address,  ///< [parts...]: one part, or several for textures, surfaces and tensors.
    vector,   ///< {parts...}
    list,     ///< (parts...), in calls.
    pair,     ///< parts[0]|parts[1]
  };

  Kind kind = Kind::name;
  bool negated = false;  ///< !%p
  std::int64_t offset = 0;
  std::string text;
  std::vector<Operand> parts;

  bool operator==(const Operand&) const = default;
};

struct Instruction {
  std::string guard;  ///< The predicate register, or empty.
  bool guard_negated = false;
  std::string opcode;  ///< Whole, as in "ld.global.nc.u32".
  std::vector<Operand> operands;

  /// The opcode up to its first dot.
  std::string_view operation() const;
  /// Whether the opcode holds this modifier, given with its dot. ".shared" also matches ".shared::cta".
  bool has(std::string_view modifier) const;

  bool operator==(const Instruction&) const = default;
};

/// One declared name: `.reg .b32 a, b;` gives two.
struct Variable {
  std::string linkage;                    ///< .visible, .extern, .weak, .common or empty.
  std::string space;                      ///< .reg, .param, .shared, .local, .global, .const, .tex
  std::uint32_t alignment = 0;            ///< 0 if not given.
  std::uint32_t lanes = 1;                ///< 2 for .v2, and so on.
  std::string type;                       ///< .b8, .pred, .texref...
  std::string attributes;                 ///< Such as ".attribute(.managed)" or ".ptr .global .align 1".
  std::string name;                       ///< For `%r<5>`, "%r".
  std::uint32_t range = 0;                ///< For `%r<5>`, 5.
  std::vector<std::uint64_t> dimensions;  ///< 0 stands for `[]`.
  std::string initializer;                ///< The text after `=`.
  std::vector<std::string> mentions;      ///< The variables and functions that the initializer names.

  /// Its size, or 0 if that is not declared.
  std::uint64_t bytes() const;

  bool operator==(const Variable&) const = default;
};

struct Label {
  std::string name;
  bool operator==(const Label&) const = default;
};

/// Anything that passes keep or drop whole: .pragma, .loc, .file, .section, .maxntid, .callprototype, .branchtargets...
struct Directive {
  std::string name;
  std::string arguments;  ///< Without a closing semicolon.
  bool operator==(const Directive&) const = default;
};

struct ScopeBegin {
  bool operator==(const ScopeBegin&) const = default;
};
struct ScopeEnd {
  bool operator==(const ScopeEnd&) const = default;
};

/// Bodies are flat: braces are statements. Names declared inside braces, labels too, hide outer ones.
using Statement = std::variant<Instruction, Variable, Label, Directive, ScopeBegin, ScopeEnd>;

struct Function {
  std::string linkage;
  bool is_kernel = false;
  std::string attributes;
  std::string name;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::vector<Directive> directives;  ///< Between the parameters and the body.
  bool is_defined = false;
  std::vector<Statement> body;  ///< Without the outermost braces.

  bool operator==(const Function&) const = default;
};

using Item = std::variant<Function, Variable, Directive>;

struct Module {
  std::uint32_t version = 0;         ///< 90 for 9.0.
  std::vector<std::string> targets;  ///< Such as "sm_90a" and "debug".
  std::uint32_t address_size = 32;
  std::vector<Item> items;

  /// 90 for sm_90 and sm_90a.
  std::uint32_t architecture() const;

  bool operator==(const Module&) const = default;
};

}  // namespace elastic::ptx
