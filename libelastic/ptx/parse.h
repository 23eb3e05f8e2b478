#pragma once

#include <string_view>
#include <vector>

#include "ptx/syntax.h"
#include "support/result.h"

namespace elastic::ptx {

/// How deep braces may nest in a function, and brackets and operators in an operand.
inline constexpr int kMaxScopeDepth = 256;
inline constexpr int kMaxOperandDepth = 32;

/// An error names the line. Unknown instructions parse: it is the analysis that refuses them.
Result<Module> parse(std::string_view text);

/// Parses the inside of a function body, so that passes can write new code as PTX.
Result<std::vector<Statement>> parse_statements(std::string_view text);

}  // namespace elastic::ptx
