#include "support/user_text.h"

#include <algorithm>
#include <cstdlib>

#include "support/text.h"

namespace elastic {
namespace {

constexpr std::size_t kLongestQuote = 80;

std::string with_letters_moved(std::string_view text, char from, char to) {
  std::string moved(text);
  for (char& c : moved) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return moved;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\r", "\n", "\xC2\xA0"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) { return with_letters_moved(text, 'A', 'a'); }

std::string upper_case(std::string_view text) { return with_letters_moved(text, 'a', 'A'); }

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string in_quotes(std::string_view text) {
  return concat('"', printable(text.substr(0, kLongestQuote)), text.size() > kLongestQuote ? "...\"" : "\"");
}

std::string environment(const char* name) {
  const char* value = ::secure_getenv(name);
  return std::string(value == nullptr ? "" : trimmed(value));
}

}  // namespace elastic
