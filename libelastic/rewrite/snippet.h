#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax.h"

namespace elastic::rewrite {

/// Every name that a pass makes starts with one of these. Kernels that already use them are refused.
inline constexpr std::string_view kRegisterPrefix = "%elastic_";
inline constexpr std::string_view kSymbolPrefix = "__elastic_";

struct Blank {
  std::string_view name;
  std::string text;
};

/// Expands the shorthand in which passes write new code:
///
///     %_x              the register %elastic_x
///     $_x              the label or variable __elastic_x
///     ${record.count}  the address of a field of the LaunchRecord parameter
///     ${job.left}      the offset of a field of Job; likewise `table` (ShareTable) and `control` (ControlWords)
///     ${x}             the text of the blank x
std::string expand(std::string_view snippet, std::initializer_list<Blank> blanks = {});

/// Expands and parses a snippet. A malformed one is a bug of ours, and throws std::logic_error.
std::vector<ptx::Statement> statements_of(std::string_view snippet);
ptx::Variable variable_of(std::string_view snippet);

void prepend(ptx::Function& function, std::string_view snippet);
void append(ptx::Function& function, std::string_view snippet);

}  // namespace elastic::rewrite
