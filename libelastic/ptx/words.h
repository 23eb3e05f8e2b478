#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "ptx/syntax.h"

namespace elastic::ptx {

using Words = std::initializer_list<std::string_view>;

inline bool is_one_of(std::string_view word, Words words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

inline bool starts_with_any(std::string_view word, Words prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [word](std::string_view prefix) { return word.starts_with(prefix); });
}

inline bool has_any(const Instruction& instruction, Words modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view modifier) { return instruction.has(modifier); });
}

}  // namespace elastic::ptx
