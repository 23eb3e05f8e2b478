#include "support/user_text.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "support/text.h"

namespace elastic {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr std::size_t kLongestQuote = 80;

enum class Encoding : std::uint8_t { utf8, utf16_little, utf16_big };

Encoding encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return Encoding::utf16_little;
  if (bytes.starts_with("\xFE\xFF")) return Encoding::utf16_big;
  if (bytes.size() < 4) return Encoding::utf8;
  if (bytes[0] != 0 && bytes[1] == 0 && bytes[2] != 0 && bytes[3] == 0) return Encoding::utf16_little;
  if (bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0 && bytes[3] != 0) return Encoding::utf16_big;
  return Encoding::utf8;
}

void append_utf8(std::string& text, std::uint32_t point) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  const int followers = 1 + (point >= 0x800 ? 1 : 0) + (point >= 0x10000 ? 1 : 0);
  text += static_cast<char>(0xFF80U >> followers | point >> (6 * followers));
  for (int left = followers - 1; left >= 0; --left) text += static_cast<char>(0x80 | (point >> (6 * left) & 0x3F));
}

std::string from_utf16(std::string_view bytes, Encoding encoding) {
  const std::size_t high = encoding == Encoding::utf16_little ? 1 : 0;
  const auto unit_at = [&](std::size_t at) -> std::uint32_t {
    return static_cast<std::uint8_t>(bytes[at + high]) << 8 | static_cast<std::uint8_t>(bytes[at + 1 - high]);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    std::uint32_t point = unit_at(at);
    if ((point & 0xFC00) == 0xD800 && at + 3 < bytes.size() && (unit_at(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      point = 0x10000 + ((point & 0x3FF) << 10 | (unit_at(at) & 0x3FF));
    }
    append_utf8(text, point);
  }
  return text;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r') {
      text[kept++] = text[at];
    } else if (text[at + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
}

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

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> decimal_number(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [reached, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || reached != end) return std::nullopt;
  return number;
}

std::string in_quotes(std::string_view text) {
  return concat('"', printable(text.substr(0, kLongestQuote)), text.size() > kLongestQuote ? "...\"" : "\"");
}

bool needs_decoding(std::string_view bytes) {
  return bytes.starts_with(kUtf8Mark) || encoding_of(bytes) != Encoding::utf8;
}

std::string decode_text(std::string_view bytes) {
  const Encoding encoding = encoding_of(bytes);
  std::string text = encoding == Encoding::utf8 ? std::string(bytes) : from_utf16(bytes, encoding);
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  unify_line_ends(text);
  return text;
}

std::string environment(const char* name) {
  const char* value = ::secure_getenv(name);
  return std::string(value == nullptr ? "" : trimmed(value));
}

}  // namespace elastic
