#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ptx/lexer.h"

namespace elastic::ptx {

/// The bits of an integer literal such as "-4" or "0xffU"; nothing for any other text.
std::optional<std::uint64_t> integer_value(std::string_view literal);

/// Reads a constant expression. A lone number comes back as it was written, anything else folded.
std::string parse_literal(Lexer& lexer);

/// Reads a constant expression that must be an integer.
std::uint64_t parse_integer(Lexer& lexer);

}  // namespace elastic::ptx
