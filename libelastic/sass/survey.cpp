#include "sass/survey.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "ptx/instruction_table.h"
#include "sass/likeness.h"
#include "support/text.h"

namespace elastic::sass {
namespace {

using namespace ptx::trait;

/// With only these, no thread can tell how blocks are run.
constexpr ptx::Traits kHarmless = kSeesWarp | kSharedMemory | kAsyncCopy | kReadsScratch | kWritesScratch;

std::string described(std::string_view what, std::uint64_t number) {
  std::array<char, 16> digits{};
  return concat(what, " 0x",
                std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr));
}

bool calls_through_pointer(const Instruction& instruction) {
  return instruction.kind() == Kind::call && instruction.reads[1].count != 0;
}

/// Whether a loop may hold a load that sees other blocks' writes. Each instruction of a loop lies under some jump back.
bool may_repeat_load(std::span<const Instruction> code) {
  if (std::ranges::none_of(code, may_see_other_blocks)) return false;
  std::optional<std::int64_t> last_load;
  for (std::int64_t at = 0; at < std::ssize(code); ++at) {
    const Instruction& instruction = code[at];
    const Kind kind = instruction.kind();
    // A callee may load too.
    if (kind == Kind::call || may_see_other_blocks(instruction)) last_load = at;
    if (!last_load) continue;
    if (kind == Kind::indirect_branch) return true;
    const bool has_target = kind == Kind::branch || (kind == Kind::call && !calls_through_pointer(instruction));
    if (has_target && at + 1 + distance_of(instruction.word) <= *last_load) return true;
  }
  return false;
}

class Surveyor {
 public:
  Surveyor(const Decoder& decoder, const Kernel& kernel) : decoder_(decoder), kernel_(kernel) {}

  Survey run() && {
    survey_.code.reserve(kernel_.code.size());
    for (const Word word : kernel_.code) {
      const std::optional<Instruction> instruction = decoder_.decode(word);
      if (!instruction) survey_.unknown = described("opcode", word[{0, 12}]);
      if (instruction) add(*instruction);
      if (!survey_.unknown.empty()) break;
      survey_.code.push_back(*instruction);
    }
    if (!survey_.needs_analysis) survey_.needs_analysis = may_repeat_load(survey_.code);
    return std::move(survey_);
  }

 private:
  void add(const Instruction& instruction) {
    for (const std::span<const Operand> operands :
         {std::span<const Operand>(instruction.writes), {instruction.reads}}) {
      for (const Operand& operand : operands) {
        if (operand.count != 0 && operand.first >= kFirstUniform && operand.first < kFirstPredicate)
          survey_.uniform_registers |= ((std::uint64_t{1} << operand.count) - 1) << (operand.first - kFirstUniform);
      }
    }
    if (is_access(instruction)) return add_access(instruction);
    const auto at = static_cast<std::uint32_t>(survey_.code.size());
    switch (instruction.kind()) {
      case Kind::special: return add_special(instruction);
      case Kind::constant: return add_constant(instruction);
      case Kind::async_copy:
        survey_.copies_asynchronously = survey_.needs_analysis = survey_.blocks_interfere = true;
        break;
      case Kind::barrier: survey_.needs_analysis = survey_.blocks_interfere = true; break;
      case Kind::warp_sync: survey_.needs_analysis = true; break;
      case Kind::convergence: survey_.convergence_barriers |= 1U << instruction.word[{16, 4}]; break;
      case Kind::moves_convergence: survey_.moves_convergence = true; break;
      case Kind::system_call: survey_.system_calls.push_back(at * sizeof(Word)); break;
      case Kind::branch:
      case Kind::call: {
        if (calls_through_pointer(instruction)) {
          survey_.calls_through_pointer = true;
          break;
        }
        // The first instruction is the one that the patcher moves.
        const std::int64_t target = at + 1 + distance_of(instruction.word);
        if (target <= 0 || target >= std::ssize(kernel_.code)) survey_.unknown = "a jump out of its code";
        break;
      }
      case Kind::plain:
        if (!only_computes(instruction) && seen_.insert(opcode_like(instruction)).second)
          add_traits(ptx::meaning_of({.opcode = opcode_like(instruction)}).traits);
        break;
      default: break;
    }
    if (at == 0 && instruction.kind() != Kind::constant && instruction.kind() > Kind::compare)
      survey_.unknown = "its first instruction";
  }

  void add_traits(ptx::Traits traits) {
    if ((traits & ~kHarmless) != 0) survey_.needs_analysis = true;
    if ((traits & kSharedMemory) != 0) survey_.blocks_interfere = true;
  }

  void add_special(const Instruction& instruction) {
    const auto like = decoder_.special_register_of(instruction.word);
    // Only the reads that count in a scoreboard are redirected.
    if (!like || (like->starts_with("%ctaid") && !instruction.operation->has_variable_latency))
      survey_.unknown = described("special register", instruction.word[field::kSpecialRegister]);
    if (like && like->starts_with("%ctaid")) survey_.ids |= 1U << (like->back() - 'x');
  }

  void add_constant(const Instruction& instruction) {
    const std::uint64_t offset = instruction.word[field::kConstantOffset];
    const std::uint64_t number = instruction.word[field::kConstantBank];
    if (number == bank::kAddresses || number == bank::kVariables) {
      BankReads& reads = number == bank::kAddresses ? survey_.addresses : survey_.variables;
      reads.indexed += instruction.is_indexed() ? 1 : 0;
      for (unsigned i = 0; i < instruction.writes[0].count && !instruction.is_indexed(); ++i)
        reads.offsets.insert(offset + 4 * i);
    } else if (number != bank::kLaunch && number != bank::kLiterals) {
      survey_.unknown = described("constant bank", number);
    }
    // Only parameters can be indexed.
    if (number != bank::kLaunch || instruction.is_indexed() || offset >= decoder_.architecture().parameters_offset)
      return;
    for (unsigned i = 0; i < instruction.writes[0].count; ++i) {
      const auto like = decoder_.launch_constant_at(offset + 4 * i);
      const bool is_redirected = like && (like->starts_with("%nctaid") || *like == "%dynamic_smem_size");
      if (!like || (is_redirected && instruction.writes[0].count != 1)) survey_.unknown = described("constant", offset);
      if (const auto special = like && !like->empty() ? ptx::special_register(*like) : std::nullopt)
        add_traits(special->traits);
    }
  }

  void add_access(const Instruction& instruction) {
    const std::string_view space = instruction.operation->like;
    if (space == ".shared" || (space.empty() && kernel_.shared_bytes != 0)) survey_.blocks_interfere = true;
    if (is_fresh(instruction) || (is_atomic(instruction) && instruction.writes[0].count != 0))
      survey_.needs_analysis = true;
  }

  const Decoder& decoder_;
  const Kernel& kernel_;
  Survey survey_;
  std::set<std::string> seen_;
};

}  // namespace

Survey survey(const Decoder& decoder, const Kernel& kernel) { return Surveyor(decoder, kernel).run(); }

}  // namespace elastic::sass
