#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Text as people type and save it. Nothing here depends on the locale.
namespace elastic {

/// Without blanks at either end, no-break spaces included.
std::string_view trimmed(std::string_view text);

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

/// The pieces between any of the separators, leaving out empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The value of a text that is one number and no more. `format` is a base or a format, as for std::from_chars.
template <class Number, class... Format>
std::optional<Number> number_in(std::string_view text, Format... format) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, format...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// The value of a text that is all decimal digits.
inline std::optional<std::uint64_t> whole_number(std::string_view text) { return number_in<std::uint64_t>(text); }

/// The value of a text such as "2" or "0.25".
inline std::optional<double> decimal_number(std::string_view text) { return number_in<double>(text); }

/// In quotes, on one line and cut to a length that suits a message.
std::string in_quotes(std::string_view text);

/// The variable's value without surrounding blanks. It is empty if unset, and in a set-user-id program.
std::string environment(const char* name);

}  // namespace elastic
