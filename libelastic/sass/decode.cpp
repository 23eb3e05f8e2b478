#include "sass/decode.h"

#include <algorithm>

namespace elastic::sass {
namespace {

constexpr unsigned kZeroRegister = 255;
constexpr unsigned kTruePredicate = 7;

// A jump's distance counts words of four bytes, and comes in two parts.
constexpr Bits kNearDistance{16, 8};
constexpr Bits kFarDistance{34, 48};
constexpr unsigned kDistanceBits = kNearDistance.count + kFarDistance.count;

Operand predicate_at(Word word, unsigned at, File file) {
  const auto number = static_cast<Register>(word[{at, 3}]);
  Operand operand{.is_negated = word.has(at + 3), .number = 1};
  if (number == kTruePredicate) return operand;
  operand.first = number + (file == File::predicate ? kFirstPredicate : kFirstUniformPredicate);
  operand.count = 1;
  return operand;
}

Operand registers_at(Word word, unsigned at, File file, unsigned count) {
  const bool is_uniform = file == File::uniform;
  const unsigned end = is_uniform ? kUniformRegisters : kZeroRegister;
  const auto number = static_cast<unsigned>(word[{at, is_uniform ? 6U : 8U}]);
  const unsigned negation = at == 24 ? 72 : at == 32 ? 63 : 75;
  return {.first = static_cast<Register>(number + (is_uniform ? kFirstUniform : 0)),
          .count = static_cast<std::uint8_t>(std::min(count, end - number)),
          .is_negated = word.has(negation)};
}

Operand operand_of(Word word, const Field& field) {
  const unsigned count = field.count == nullptr ? 1 : field.count(word);
  if (count == 0) return {};
  if (field.file == File::barrier_result) return {kBarrierResult, 1};
  const bool is_predicate = field.file == File::predicate || field.file == File::uniform_predicate;
  if (field.at == Field::kMasked) {
    return {field.file == File::predicate ? kFirstPredicate : kFirstUniformPredicate, kTruePredicate,
            static_cast<std::uint8_t>(~word[field::kNumber])};
  }
  if (is_predicate) return predicate_at(word, field.at, field.file);
  if (field.at < Field::kSecond) return registers_at(word, field.at, field.file, count);

  const auto form = static_cast<unsigned>(word[field::kForm]);
  const bool third_is_flexible = form == 2 || form == 7;
  if (field.at == (third_is_flexible ? Field::kSecond : Field::kThird))
    return registers_at(word, 64, field.file, count);
  if (form == 2 || form == 4) return {.number = static_cast<std::uint32_t>(word[field::kNumber])};
  return registers_at(word, 32, form == 1 ? field.file : File::uniform, count);
}

}  // namespace

bool Instruction::is_conditional() const {
  // A branch's low distance bits say what else it tests, such as whether the warp has diverged.
  constexpr Bits kTest{32, 2};
  const bool has_second_guard = operation->reads[0].at == field::kCondition.at && is_jump();
  return !guard.is_true() || (has_second_guard && !reads[0].is_true()) || (kind() == Kind::branch && word[kTest] != 0);
}

Decoder::Decoder(const Architecture& architecture) : architecture_(architecture) {
  for (const Operation& operation : architecture.operations) operations_[operation.code] = &operation;
}

const Operation* Decoder::operation_of(Word word) const {
  const Operation* operation = operations_[word[field::kOperation]];
  return operation != nullptr && (operation->forms >> word[field::kForm] & 1) != 0 ? operation : nullptr;
}

std::optional<Instruction> Decoder::decode(Word word) const {
  const Operation* operation = operation_of(word);
  if (operation == nullptr) return std::nullopt;
  Instruction instruction{
      word, operation,
      predicate_at(word, field::kGuard.at, operation->is_uniform ? File::uniform_predicate : File::predicate)};
  for (std::size_t i = 0; i < operation->writes.size() && operation->writes[i].file != File::none; ++i)
    instruction.writes[i] = operand_of(word, operation->writes[i]);
  for (std::size_t i = 0; i < operation->reads.size() && operation->reads[i].file != File::none; ++i)
    instruction.reads[i] = operand_of(word, operation->reads[i]);
  return instruction;
}

std::optional<std::string_view> Decoder::special_register_of(Word word) const {
  const auto found =
      std::ranges::find(architecture_.special_registers, word[field::kSpecialRegister], &SpecialRegister::number);
  return found == architecture_.special_registers.end() ? std::nullopt : std::optional(found->like);
}

std::optional<std::string_view> Decoder::launch_constant_at(std::uint64_t offset) const {
  const auto found = std::ranges::find(architecture_.launch_constants, offset, &LaunchConstant::offset);
  return found == architecture_.launch_constants.end() ? std::nullopt : std::optional(found->like);
}

std::int64_t distance_of(Word jump) {
  const std::uint64_t words = jump[kNearDistance] | jump[kFarDistance] << kNearDistance.count;
  return static_cast<std::int64_t>(words << (64 - kDistanceBits)) >> (64 - kDistanceBits + 2);
}

Word with_distance(Word jump, std::int64_t distance) {
  const auto words = static_cast<std::uint64_t>(4 * distance);
  return jump.with(kNearDistance, words).with(kFarDistance, words >> kNearDistance.count);
}

}  // namespace elastic::sass
