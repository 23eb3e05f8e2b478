#include "image/ptx_text.h"

#include <algorithm>

#include "support/user_text.h"

namespace elastic::image {
namespace {

constexpr std::uint64_t kMaxArchitecture = 9999;

bool is_word_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
         c == '$' || c == '%';
}

void skip_past(std::string_view& text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
}

void skip_blanks_and_comments(std::string_view& text) {
  while (!text.empty()) {
    if (text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r')) {
      text.remove_prefix(1);
    } else if (text.starts_with("//") || text[0] == '#') {
      skip_past(text, "\n", 1);
    } else if (text.starts_with("/*")) {
      skip_past(text, "*/", 2);
    } else {
      return;
    }
  }
}

}  // namespace

std::string_view take_token(std::string_view& ptx) {
  skip_blanks_and_comments(ptx);
  const std::string_view start = ptx;
  if (ptx.starts_with('"')) {
    skip_past(ptx, "\"", 1);
  } else if (!ptx.empty()) {
    ptx.remove_prefix(std::max<std::size_t>(1, std::ranges::find_if_not(ptx, is_word_letter) - ptx.begin()));
  }
  return start.substr(0, start.size() - ptx.size());
}

std::optional<Target> target_named(std::string_view name) {
  if (!name.starts_with("sm_") && !name.starts_with("compute_")) return std::nullopt;
  name.remove_prefix(name.find('_') + 1);
  Target target;
  if (name.ends_with('a') || name.ends_with('f')) {
    target.suffix = name.back();
    name.remove_suffix(1);
  }
  const auto number = whole_number(name);
  if (!number || *number > kMaxArchitecture) return std::nullopt;
  target.architecture = static_cast<std::uint32_t>(*number);
  return target;
}

bool starts_as_ptx(std::string_view text) { return take_token(text) == ".version"; }

std::optional<Target> target_of(std::string_view ptx) {
  if (take_token(ptx) != ".version" || take_token(ptx).empty() || take_token(ptx) != ".target") return std::nullopt;
  do {
    if (const auto target = target_named(take_token(ptx))) return target;
  } while (take_token(ptx) == ",");
  return std::nullopt;
}

}  // namespace elastic::image
