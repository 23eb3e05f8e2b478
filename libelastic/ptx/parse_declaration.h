#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptx/lexer.h"
#include "ptx/syntax.h"

namespace elastic::ptx {

bool is_linkage(std::string_view keyword);
bool is_state_space(std::string_view keyword);

/// Reads `.space .type a, b;`.
std::vector<Variable> parse_variables(Lexer& lexer, std::string_view linkage);

/// Reads `(.param .type a, ...)`, if it comes next.
std::vector<Variable> parse_parameters(Lexer& lexer);

/// Reads `.attribute(...)`, if it comes next.
std::string_view parse_attribute(Lexer& lexer);

/// Whether a directive of this name takes a closing semicolon.
bool ends_with_semicolon(std::string_view directive);

Directive parse_directive(Lexer& lexer);

/// The names in a directive's arguments or an initializer, which must be text that has been parsed. They point into it.
std::vector<std::string_view> names_in(std::string_view text);

}  // namespace elastic::ptx
