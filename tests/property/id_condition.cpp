#include "tests/property/id_condition.h"

#include "support/text.h"

namespace elastic::property {
namespace {

using interpreter::Random;

const char* any_operand(Random& random) {
  return random.pick(
      {"1", "2", "16", "31", "32", "32", "33", "48", "63", "64", "-32", "-1", "%nt0", "%cta0", "%t1", "%t0", "%base"});
}

std::string write_step(Random& random, const std::string& from, const std::string& to) {
  const auto step = [&](std::string_view opcode, std::string_view left, std::string_view right) {
    return concat(opcode, ' ', to, ", ", left, ", ", right, "; ");
  };
  switch (random.below(6)) {
    case 0:
    case 1: {
      const char* opcode = random.pick({"shr.u32", "shr.u32", "shr.s32", "shl.b32"});
      return step(opcode, from, random.pick({"1", "4", "5", "5", "6"}));
    }
    case 2: {
      const char* opcode = random.pick({"div.u32", "div.s32", "rem.u32"});
      return step(opcode, from, random.pick({"16", "32", "48", "64", "%nt0"}));
    }
    case 3: {
      const char* opcode = random.pick({"add.s32", "sub.s32", "and.b32"});
      return step(opcode, any_operand(random), from);
    }
    default: {
      const char* opcode = random.pick({"add.s32", "sub.s32", "mul.lo.s32", "and.b32", "or.b32", "xor.b32", "min.s32"});
      return step(opcode, from, any_operand(random));
    }
  }
}

}  // namespace

std::string write_id_condition(Random& random) {
  std::string text = "{ .reg .b32 %base, %step<4>; mul.lo.u32 %base, %cta0, %nt0; ";
  text += concat("mov.u32 %step0, ", random.pick({"%tid.x", "%tid.x", "%tid.x", "%tid.y", "%laneid", "%thread"}), "; ");
  std::string value = "%step0";
  for (std::uint32_t step = 1, steps = random.below(4); step <= steps; ++step) {
    text += write_step(random, value, concat("%step", step));
    value = concat("%step", step);
  }
  text += concat("setp.", random.pick({"lt", "le", "gt", "ge", "eq", "ne"}));
  text += random.pick({".u32 %p, ", ".s32 %p, "});
  const char* bound = random.one_in(4) ? "0" : any_operand(random);
  return text + (random.one_in(4) ? concat(bound, ", ", value, "; }") : concat(value, ", ", bound, "; }"));
}

}  // namespace elastic::property
