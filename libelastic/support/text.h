#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace elastic {

/// Joins text, characters and numbers.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

/// Keeps someone else's text on one line and out of the terminal's control.
inline std::string printable(std::string_view text) {
  std::string safe(text);
  for (char& c : safe) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') c = '?';
  }
  // Terminals also obey U+0080 to U+009F, of which one stands for "ESC [".
  for (std::size_t at = 0; (at = safe.find('\xc2', at)) != std::string::npos; ++at) {
    if ((static_cast<unsigned char>(safe[at + 1]) & 0xe0) == 0x80) safe.replace(at, 2, 1, '?');
  }
  return safe;
}

}  // namespace elastic
