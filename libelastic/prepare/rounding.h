#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "image/arithmetic.h"
#include "prepare/fusions.h"

namespace elastic::prepare {

/// Which products a kernel's own code fuses with which sums. The assembler goes by where operands live and by the loops
/// around them, so a rewritten kernel must be told, or its results would have other bits.
class Rounding {
 public:
  /// For whole-program code and for relocatable code, in which the assembler chooses otherwise. The likelier is first.
  using Assemblers = std::array<Assemble, 2>;

  /// `kernel` is the original, extracted. `original` is the cubin that holds it; empty if the driver assembles it.
  /// Gives nothing if the kernel compiles, but its rounding cannot be told.
  static Result<std::optional<Rounding>> learn(ptx::Module kernel, std::string_view original,
                                               const Assemblers& assemblers);

  const std::vector<rewrite::Pin>& pins() const { return pins_; }

  /// Whether a form that was given the pins has the original's arithmetic.
  bool holds_for(std::string_view cubin, Mode mode, const Assemblers& assemblers);

 private:
  std::optional<image::Arithmetic> arithmetic_in(std::string_view cubin) const;

  ptx::Module kernel_;
  std::vector<rewrite::Pin> pins_;
  image::Arithmetic original_;
  std::size_t assembler_ = 0;  ///< The one that the pins were learned from.
  std::optional<bool> are_pins_right_;
};

}  // namespace elastic::prepare
