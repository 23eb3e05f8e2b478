#include "sass/scoreboards.h"

#include <algorithm>
#include <array>
#include <bitset>

namespace elastic::sass {
namespace {

/// The first is left alone, since asynchronous copies are awaited by its count.
unsigned least_awaited_scoreboard(std::span<const Word> code) {
  std::array<std::size_t, kScoreboards> waits{};
  for (const Word word : code) {
    for (unsigned scoreboard = 0; scoreboard < kScoreboards; ++scoreboard)
      waits[scoreboard] += word[field::kWaits] >> scoreboard & 1;
  }
  return static_cast<unsigned>(std::min_element(waits.begin() + 1, waits.end()) - waits.begin());
}

}  // namespace

void count_all_pending(const Decoder& decoder, std::span<Word> code) {
  const unsigned spare = least_awaited_scoreboard(code);
  // By operation: one that counts is sure to follow before the next jump. Those of one kind read their operands in
  // order.
  std::bitset<512> is_followed;
  for (std::size_t at = code.size(); at-- > 0;) {
    Word& word = code[at];
    const std::optional<Instruction> instruction = decoder.decode(word);
    if (!instruction || instruction->is_jump()) is_followed.reset();
    if (!instruction || !instruction->operation->has_variable_latency) continue;
    const bool writes = std::ranges::any_of(instruction->writes, &Operand::count);
    const bool reads = std::ranges::any_of(instruction->reads, &Operand::count);
    const std::uint16_t operation = instruction->operation->code;
    if (writes && word[field::kWriteScoreboard] == kNoScoreboard) {
      word = word.with(field::kWriteScoreboard, spare);
    } else if (!writes && reads && word[field::kReadScoreboard] == kNoScoreboard && !is_followed[operation]) {
      word = word.with(field::kReadScoreboard, spare);
    }
    if (!writes && reads && !instruction->is_conditional()) is_followed.set(operation);
  }
}

}  // namespace elastic::sass
