// Every instruction but the first keeps its address, so jump tables and return addresses hold. The first becomes a
// branch to a stub, which hands a logical block's ids over in uniform registers. Reads of the ids and of the grid's
// size are redirected. In a loop, each exit branches to a tail that goes on with the next block.

#include "sass/patch.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "device/launch_record.h"
#include "sass/parameters.h"
#include "sass/scoreboards.h"
#include "sass/stub_marks.h"

namespace elastic::sass {
namespace {

using device::LaunchRecord;

/// Uniform registers for what a stub hands over: the block's x, y and z, and where its run ends along x.
using Ids = std::array<unsigned, 4>;
constexpr unsigned kUnused = kUniformRegisters;

std::optional<Ids> choose_registers(const Survey& survey, Mode mode) {
  const std::uint32_t needed = survey.ids | (mode == Mode::loop ? 0b1001 : 0);
  std::uint64_t free = ~survey.uniform_registers & ((std::uint64_t{1} << kUniformRegisters) - 1);
  if (std::popcount(free) < std::popcount(needed)) return std::nullopt;
  Ids ids{kUnused, kUnused, kUnused, kUnused};
  for (unsigned i = 0; i < ids.size(); ++i) {
    if ((needed >> i & 1) == 0) continue;
    ids[i] = std::bit_width(free) - 1;
    free -= std::bit_floor(free);
  }
  return ids;
}

constexpr unsigned kJumpStall = 5;
constexpr unsigned kNegatedFirstPredicate = 8;
constexpr std::size_t kCodeAlignment = 8;

/// It counts in no scoreboard.
Word stalled(Word word, unsigned cycles, unsigned waits = 0) {
  return word.with(field::kStall, cycles)
      .with(field::kWriteScoreboard, kNoScoreboard)
      .with(field::kReadScoreboard, kNoScoreboard)
      .with(field::kWaits, waits);
}

class Patcher {
 public:
  Patcher(const Decoder& decoder, const Kernel& original, const Survey& survey, Mode mode)
      : decoder_(decoder),
        architecture_(decoder.architecture()),
        make_(architecture_.templates),
        survey_(survey),
        loops_(mode == Mode::loop),
        ids_(choose_registers(survey, mode).value()),
        kernel_(original),
        code_(kernel_.code),
        record_(record_offset_of(architecture_, original).value_or(0)) {}

  Kernel run() && {
    if (loops_) count_all_pending(decoder_, code_);
    const std::size_t tail = code_.size();
    for (std::size_t at = 0; at < tail; ++at) code_[at] = redirected(at, tail);
    opening_ = code_[0].with(field::kReuse, 0);
    if (loops_) add_tail();
    code_[0] = branch(0, code_.size());
    add_stub(loops_ ? architecture_.stubs.first_run : architecture_.stubs.slice);
    // Instructions are fetched ahead.
    code_.resize((code_.size() / kCodeAlignment + 2) * kCodeAlignment, stalled(make_.nop, 0));
    describe();
    return std::move(kernel_);
  }

 private:
  Word branch(std::size_t from, std::size_t to) const {
    const auto distance = static_cast<std::int64_t>(to) - static_cast<std::int64_t>(from) - 1;
    return stalled(with_distance(make_.branch, distance), kJumpStall);
  }

  /// It takes the other's guard and waits. Its result is ready for the very next instruction.
  Word in_place_of(Word old, Word word) const {
    return stalled(word, architecture_.longest_latency, old[field::kWaits])
        .with_those_of(old, field::kGuard)
        .with_those_of(old, field::kTarget);
  }

  Word branch_in_place_of(Word old, std::size_t from, std::size_t to) const {
    return branch(from, to).with_those_of(old, field::kGuard).with_those_of(old, field::kWaits);
  }

  Word reading_record(Word word, std::size_t offset) const {
    return word.with(field::kConstantOffset, architecture_.parameters_offset + record_ + offset);
  }

  Word redirected(std::size_t at, std::size_t tail) const {
    const Instruction& instruction = survey_.code[at];
    const Word word = code_[at];
    if (instruction.kind() == Kind::exit && loops_)
      return branch_in_place_of(word, at, tail).with_those_of(word, field::kCondition);
    if (instruction.kind() == Kind::special) {
      const std::string_view like = decoder_.special_register_of(word).value_or("");
      if (!like.starts_with("%ctaid.")) return word;
      const Word move = instruction.operation->is_uniform ? make_.uniform_move : make_.move_from_uniform;
      return in_place_of(word, move.with(field::kSecondSource, ids_[like.back() - 'x']));
    }
    if (instruction.kind() != Kind::constant || instruction.is_indexed() || word[field::kConstantBank] != bank::kLaunch)
      return word;
    const std::string_view like = decoder_.launch_constant_at(word[field::kConstantOffset]).value_or("");
    if (like.starts_with("%nctaid."))
      return reading_record(word, offsetof(LaunchRecord, grid) + sizeof(std::uint32_t) * (like.back() - 'x'));
    const bool is_shared_size = like == "%dynamic_smem_size" && loops_;
    return is_shared_size ? reading_record(word, offsetof(LaunchRecord, dynamic_shared_bytes)) : word;
  }

  void enter_body() {
    code_.push_back(opening_);
    code_.push_back(branch(code_.size(), 1));
  }

  /// Lanes come here as they end, and nothing may be changed until all are here.
  void add_tail() {
    const unsigned latency = architecture_.longest_latency;
    // An exit would have let the lanes go on that wait for these.
    for (unsigned barrier = 0; survey_.convergence_barriers >> barrier != 0; ++barrier) {
      if ((survey_.convergence_barriers >> barrier & 1) != 0)
        code_.push_back(stalled(make_.leave_convergence.with(field::kTarget, barrier), kJumpStall));
    }
    code_.push_back(stalled(make_.warp_sync, kJumpStall));
    if (survey_.copies_asynchronously)
      code_.push_back(stalled(make_.commit_copies, 2).with(field::kWriteScoreboard, 0));
    const Word increment = make_.uniform_increment.with(field::kTarget, ids_[0]).with(field::kFirstSource, ids_[0]);
    code_.push_back(stalled(increment, latency / 2 + 1, kAllScoreboards));
    code_.push_back(stalled(make_.move_from_uniform.with(field::kSecondSource, ids_[3]), latency / 2));
    code_.push_back(stalled(make_.is_above_uniform.with(field::kSecondSource, ids_[0]), latency));
    const std::size_t test = code_.size();
    code_.emplace_back();
    if (survey_.blocks_interfere) code_.push_back(stalled(make_.barrier, kJumpStall + 1));
    enter_body();
    code_[test] = branch(test, code_.size()).with(field::kGuard, kNegatedFirstPredicate);
    add_stub(architecture_.stubs.next_run);
  }

  void add_stub(std::span<const Word> stub) {
    const std::size_t first = code_.size();
    code_.insert(code_.end(), stub.begin(), stub.end());
    count_all_pending(decoder_, std::span(code_).subspan(first));
    for (std::size_t at = first; at < first + stub.size(); ++at) {
      const Word word = code_[at];
      const Instruction instruction = decoder_.decode(word).value();
      if (instruction.kind() == Kind::constant && word[field::kConstantOffset] >= architecture_.parameters_offset) {
        code_[at] = reading_record(word, word[field::kConstantOffset] - architecture_.parameters_offset);
      } else if (instruction.kind() == Kind::special && decoder_.special_register_of(word) == mark::kSharedStart) {
        const Word move = instruction.operation->is_uniform ? make_.uniform_move_number : make_.move_number;
        code_[at] = in_place_of(word, move.with(field::kNumber, start_of_dynamic_shared_memory()));
      } else if (instruction.kind() == Kind::store && word[field::kAddressOffset] == mark::kHandOver) {
        code_[at] = branch_in_place_of(word, at, code_.size());
        hand_over(instruction.reads[2].first);
      }
    }
  }

  /// The control words lie far enough beyond the program's own that this may be rounded down.
  std::uint32_t start_of_dynamic_shared_memory() const {
    return std::max(kernel_.shared_bytes, architecture_.reserved_shared_bytes) / 16 * 16;
  }

  void hand_over(Register first) {
    // A store reads its operands later than a move does, and the assembler has counted on that.
    code_.push_back(stalled(make_.nop, kJumpStall, kAllScoreboards));
    for (unsigned i = 0; i < ids_.size(); ++i) {
      const Word move = make_.move_to_uniform.with(field::kTarget, ids_[i]).with(field::kFirstSource, first + i);
      if (ids_[i] != kUnused) code_.push_back(stalled(move, 2));
    }
    code_.back() = code_.back().with(field::kStall, architecture_.longest_latency);
    enter_body();
  }

  void describe() {
    Attributes& attributes = kernel_.attributes;
    add_record(architecture_, kernel_, record_);
    const Stubs& stubs = architecture_.stubs;
    kernel_.registers = std::max(kernel_.registers, loops_ ? stubs.loop_registers : stubs.slice_registers);
    for (Attribute& attribute : attributes) {
      if (attribute.name == Name::register_limit)
        attribute.value = std::max(attribute.value, static_cast<std::uint16_t>(kernel_.registers));
    }
    if (loops_) {
      Attribute& barriers = attribute_named(attributes, Name::barriers, Attribute::Format::byte);
      barriers.value = std::max<std::uint16_t>(barriers.value, 1);
    }
    std::vector<std::uint32_t>& exits = attribute_named(attributes, Name::exits).words = {};
    for (std::uint32_t at = 0; at < code_.size(); ++at) {
      if (decoder_.operation_of(code_[at])->kind == Kind::exit) exits.push_back(at * sizeof(Word));
    }
  }

  const Decoder& decoder_;
  const Architecture& architecture_;
  const Templates& make_;
  const Survey& survey_;
  const bool loops_;
  const Ids ids_;
  Kernel kernel_;
  std::vector<Word>& code_;
  const std::uint32_t record_;
  Word opening_;  ///< The kernel's first instruction.
};

}  // namespace

bool has_registers_for(const Survey& survey, Mode mode) { return choose_registers(survey, mode).has_value(); }

Kernel patch(const Decoder& decoder, const Kernel& original, const Survey& survey, Mode mode) {
  return Patcher(decoder, original, survey, mode).run();
}

}  // namespace elastic::sass
