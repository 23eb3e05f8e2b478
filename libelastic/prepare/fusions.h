#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ptx/products.h"
#include "rewrite/rewrite.h"
#include "support/result.h"

namespace elastic::prepare {

/// Assembles a module, with a line table if asked, and gives the cubin.
using Assemble = std::function<Result<std::string>(const ptx::Module&, bool with_lines)>;

struct Fusions {
  std::vector<rewrite::Pin> pins;  ///< For each sum.
  std::string cubin;               ///< Of the kernel as it is.
};

/// Finds out which products the assembler fuses with a kernel's sums. Fails with `unknown_rounding` if it cannot.
Result<Fusions> find_fusions(const ptx::Module& kernel, const std::vector<ptx::FusibleSum>& sums,
                             const Assemble& assemble);

Error unknown_rounding();

}  // namespace elastic::prepare
