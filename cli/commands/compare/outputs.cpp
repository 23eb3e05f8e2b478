#include "commands/compare/outputs.h"

#include <algorithm>
#include <cmath>

#include "prepare/digest.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

using Words = std::vector<std::string_view>;

Words words_of(const Output& output) { return split(output.start(), " \t\r\n,;="); }

bool is_nan_or_infinite(std::string_view word) {
  constexpr std::string_view kAround = "()[]{}\"'+.";
  word = word.substr(word.find_last_of(":(") + 1);
  word.remove_prefix(std::min(word.find_first_not_of(kAround), word.size()));
  return !std::isfinite(decimal_number(word.substr(0, word.find_last_not_of(kAround) + 1)).value_or(0));
}

std::string line_at(std::string_view text, std::size_t offset) {
  const std::size_t start = text.substr(0, offset).rfind('\n') + 1;
  return std::string(text.substr(start, text.find('\n', offset) - start));
}

OutputVerdict difference_at(const Output& native, std::size_t native_offset, const Output& elastic,
                            std::size_t elastic_offset) {
  return {.sameness = Sameness::different,
          .line = 1 + static_cast<std::size_t>(std::ranges::count(native.start().substr(0, native_offset), '\n')),
          .native_line = line_at(native.start(), native_offset),
          .elastic_line = line_at(elastic.start(), elastic_offset)};
}

OutputVerdict compare_bytes(const Output& native, const std::vector<Output>& elastic) {
  for (const Output& output : elastic) {
    if (output == native) continue;
    if (output.start() == native.start()) return {Sameness::different};
    const std::string_view text = native.start();
    const auto offset = static_cast<std::size_t>(std::ranges::mismatch(text, output.start()).in1 - text.begin());
    return difference_at(native, offset, output, offset);
  }
  return {native.size() == 0 ? Sameness::empty : Sameness::same};
}

OutputVerdict compare_stable_words(const std::vector<Output>& native, const std::vector<Output>& elastic) {
  const Words expected = words_of(native.front());
  std::vector<bool> varies(expected.size());
  std::vector<bool> may_be_nan(expected.size());
  for (const Output& output : native) {
    const Words words = words_of(output);
    if (!output.is_whole() || words.size() != expected.size()) return {Sameness::unknown};
    for (std::size_t index = 0; index < words.size(); ++index) {
      varies[index] = varies[index] || words[index] != expected[index];
      may_be_nan[index] = may_be_nan[index] || is_nan_or_infinite(words[index]);
    }
  }
  const auto varying = static_cast<std::size_t>(std::count(varies.begin(), varies.end(), true));
  if (varying == expected.size()) return {Sameness::unknown};

  const auto offset_of = [](const Output& output, const Words& words, std::size_t index) -> std::size_t {
    return index < words.size() ? words[index].data() - output.start().data() : output.start().size();
  };
  const auto fits = [&](std::string_view word, std::size_t index) {
    return varies[index] ? may_be_nan[index] || !is_nan_or_infinite(word) : word == expected[index];
  };
  for (const Output& output : elastic) {
    const Words words = words_of(output);
    std::size_t index = 0;
    while (index < std::min(words.size(), expected.size()) && fits(words[index], index)) ++index;
    if (index == std::max(words.size(), expected.size())) continue;
    return difference_at(native.front(), offset_of(native.front(), expected, index), output,
                         offset_of(output, words, index));
  }
  return {Sameness::same_where_stable, varying};
}

}  // namespace

void Output::append(std::string_view bytes) {
  size_ += bytes.size();
  start_ += bytes.substr(0, kKeptBytes - start_.size());
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kKeptBytes - block_.size());
    block_ += part;
    bytes.remove_prefix(part.size());
    if (block_.size() == kKeptBytes) fold_block();
  }
}

void Output::finish() {
  fold_block();
  block_.shrink_to_fit();
}

void Output::fold_block() {
  digest_ = prepare::digest_of({digest_, block_});
  block_.clear();
}

OutputVerdict compare_outputs(const std::vector<Output>& native, const std::vector<Output>& elastic) {
  const auto is_as_first = [&](const Output& output) { return output == native.front(); };
  return std::ranges::all_of(native, is_as_first) ? compare_bytes(native.front(), elastic)
                                                  : compare_stable_words(native, elastic);
}

}  // namespace elastic::cli
