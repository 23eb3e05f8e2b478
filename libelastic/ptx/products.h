#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ptx/syntax.h"

// A `mul` and an `add` or `sub` that name no rounding may be fused: the assembler may round once where they say twice.
namespace elastic::ptx {

/// One of the two operands of a sum.
struct Term {
  enum class Kind : std::uint8_t {
    plain,     ///< It is no product that could be fused.
    product,   ///< It is always the result of `mul`, or its negation.
    untraced,  ///< It may be one: it depends on the path, comes through a call, or is an approximation that ends in
               ///< one.
  };
  Kind kind = Kind::plain;
  const Instruction* mul = nullptr;
  bool is_negated = false;
};

/// An `add` or `sub` that the assembler may fuse with a product.
struct FusibleSum {
  const Instruction* instruction = nullptr;
  std::array<Term, 2> terms;

  bool has_two_products() const { return terms[0].kind != Term::Kind::plain && terms[1].kind != Term::Kind::plain; }
};

/// The type that an opcode ends in, such as ".f32".
std::string_view type_of(const Instruction& instruction);

/// With the rounding that it has when it is not fused, so that it never is.
Instruction rounded(Instruction instruction);

/// In the module's order.
std::vector<FusibleSum> find_fusible_sums(const Module& module);

}  // namespace elastic::ptx
