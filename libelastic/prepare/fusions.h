#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ptx/products.h"
#include "rewrite/rewrite.h"
#include "support/result.h"

namespace elastic::prepare {

/// Assembles a module, with a line table if asked, and gives the cubin.
using Assemble = std::function<Result<std::string>(const ptx::Module&, bool with_lines)>;

/// The cubin of the kernel as it is, with a line for each sum and product.
Result<std::string> assemble_by_line(const ptx::Module& kernel, const std::vector<ptx::FusibleSum>& sums,
                                     const Assemble& assemble);

/// Finds out from that cubin which product, if any, is fused with each sum. Nothing if it cannot tell.
std::optional<std::vector<rewrite::Pin>> find_fusions(const ptx::Module& kernel,
                                                      const std::vector<ptx::FusibleSum>& sums, std::string_view cubin,
                                                      const Assemble& assemble);

}  // namespace elastic::prepare
