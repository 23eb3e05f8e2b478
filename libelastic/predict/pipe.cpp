#include "predict/pipe.h"

#include <numeric>

#include "ptx/instruction_table.h"
#include "ptx/words.h"

namespace elastic::predict {
namespace {

using ptx::is_one_of;
using ptx::Role;

// The lengths of the assembler's sequences, in round numbers.
constexpr double kIntegerDivision = 20;
constexpr double kRefinement = 8;
constexpr double kWideMultiplication = 3;

Mix only(Pipe pipe, double count = 1) {
  Mix mix;
  mix[pipe] = count;
  return mix;
}

Pipe pipe_of_type(const ptx::Instruction& instruction) {
  if (instruction.has(".f64")) return Pipe::fp64;
  if (instruction.has(".f32")) return Pipe::fp32;
  return ptx::has_any(instruction, {".f16", ".f16x2", ".bf16", ".bf16x2"}) ? Pipe::fp16 : Pipe::integer;
}

Mix computation(const ptx::Instruction& instruction) {
  const std::string_view operation = instruction.operation();
  const Pipe pipe = pipe_of_type(instruction);
  const bool is_wide = instruction.has(".s64") || instruction.has(".u64") || instruction.has(".b64");
  if (is_one_of(operation, {"mov", "cvta"})) return {};
  if (is_one_of(operation, {"tex", "tld4"})) return only(Pipe::memory);
  if (is_one_of(operation, {"selp", "slct"})) return only(Pipe::integer);
  if (operation == "cvt") return only(pipe == Pipe::integer ? pipe : Pipe::special);
  if (is_one_of(operation, {"sin", "cos", "ex2", "lg2", "tanh", "popc", "clz", "brev", "bfind"})) {
    return only(Pipe::special);
  }
  if (is_one_of(operation, {"div", "rem", "rcp", "sqrt", "rsqrt"})) {
    Mix mix = only(Pipe::special);
    if (pipe == Pipe::integer) {
      mix[pipe] = is_wide ? 4 * kIntegerDivision : kIntegerDivision;
    } else if (!instruction.has(".approx")) {
      mix[pipe] = kRefinement;
    }
    return mix;
  }
  return only(pipe, is_wide && is_one_of(operation, {"mul", "mad"}) ? kWideMultiplication : 1);
}

}  // namespace

double Mix::total() const { return std::accumulate(counts.begin(), counts.end(), 0.0); }

void Mix::add(const Mix& other, double times) {
  for (std::size_t pipe = 0; pipe < counts.size(); ++pipe) counts[pipe] += times * other.counts[pipe];
}

Mix mix_of(const ptx::Instruction& instruction) {
  const std::string_view operation = instruction.operation();
  if (instruction.has(".mma") || is_one_of(operation, {"mma", "wgmma", "tcgen05"})) return only(Pipe::tensor);
  if (is_one_of(operation, {"wmma", "ldmatrix", "stmatrix", "cp"})) return only(Pipe::memory);
  const ptx::Meaning meaning = ptx::meaning_of(instruction);
  switch (meaning.role) {
    case Role::compute: return computation(instruction);
    // Parameters become registers, or operands in a constant bank.
    case Role::load:
    case Role::store:
    case Role::atomic: return meaning.space == ptx::Space::parameter ? Mix{} : only(Pipe::memory);
    case Role::shuffle:
    case Role::vote: return only(Pipe::warp);
    default: return only(Pipe::control);
  }
}

}  // namespace elastic::predict
