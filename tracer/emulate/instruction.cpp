#include "emulate/instruction.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <span>
#include <string_view>

namespace elastic::tracer {
namespace {

using Operands = std::span<const ZydisDecodedOperand>;

bool has_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

bool is_any(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

Register register_of(ZydisRegister reg) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64) return ZydisRegisterGetId(whole);
  if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_ZMM) return kFirstVector + ZydisRegisterGetId(whole) % 16;
  if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_X87) return kX87;
  return reg == ZYDIS_REGISTER_RFLAGS ? kFlags : kNoRegister;
}

/// The stack pointer is left out: a core follows it without waiting.
template <class List>
void add_register(List& list, Register reg) {
  if (reg != kNoRegister && reg != kRsp) list.add(reg);
}

MemoryOperand memory_of(const ZydisDecodedOperand& operand, Operands all, const Instruction& instruction, Address end) {
  MemoryOperand memory{.base = register_of(operand.mem.base),
                       .index = register_of(operand.mem.index),
                       .scale = operand.mem.scale,
                       .bytes = static_cast<std::uint16_t>(operand.size / CHAR_BIT),
                       .reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                       .writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
                       .is_thread_local = operand.mem.segment == ZYDIS_REGISTER_FS,
                       .offset = operand.mem.disp.value};
  if (operand.mem.base == ZYDIS_REGISTER_RIP) memory.offset += static_cast<std::int64_t>(end);
  // A push writes below the stack pointer.
  if (memory.base == kRsp && memory.writes && operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
    memory.offset -= memory.bytes;
  if (operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
    memory.index_bytes = has_any(instruction.name, {"gatherq"}) ? 8 : 4;
    const int indices = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand.mem.index) / CHAR_BIT;
    memory.lanes = std::min<int>(all[0].element_count, indices / memory.index_bytes);
  }
  return memory;
}

Value value_of(const ZydisDecodedOperand& operand) {
  const auto bytes = static_cast<std::uint8_t>(operand.size / CHAR_BIT);
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return {Value::In::constant, kNoRegister, 8, operand.imm.value.s};
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return {Value::In::memory, kNoRegister, bytes};
  return {Value::In::general_register, register_of(operand.reg.value), bytes};
}

/// As `xor eax, eax`, whose result depends on nothing.
bool clears(std::string_view name, Operands visible) {
  if (visible.size() < 2 || !(has_any(name, {"xor", "psub"}) || name == "sub")) return false;
  const Operands last = visible.last(2);
  return last[0].type == ZYDIS_OPERAND_TYPE_REGISTER && last[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         last[0].reg.value == last[1].reg.value;
}

Kind kind_of(const ZydisDecodedInstruction& decoded, std::string_view name, Operands visible) {
  const ZydisInstructionCategory category = decoded.meta.category;
  if (category == ZYDIS_CATEGORY_COND_BR) return Kind::branch;
  if (category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET)
    return Kind::jump;
  if (has_any(name, {"div", "sqrt", "rcp"})) return Kind::special;
  const bool moves = has_any(name, {"mov", "shuf", "perm", "unpck", "ins", "extr", "broadcast", "align", "gather",
                                    "push", "stos", "nop", "xchg", "fld", "fst", "prefetch"}) ||
                     name == "pop";
  if (visible.empty() || clears(name, visible) || (moves && category != ZYDIS_CATEGORY_CMOV)) return Kind::move;
  const auto has = [&](ZydisElementType type) {
    return std::ranges::count(visible, type, &ZydisDecodedOperand::element_type) != 0;
  };
  if (has(ZYDIS_ELEMENT_TYPE_FLOAT64) || has(ZYDIS_ELEMENT_TYPE_FLOAT80)) return Kind::fp64;
  return has(ZYDIS_ELEMENT_TYPE_FLOAT32) ? Kind::fp32 : Kind::integer;
}

std::uint8_t cycles_of(const Instruction& instruction) {
  switch (instruction.kind) {
    case Kind::move: return instruction.is_vector ? 1 : 0;
    case Kind::special: return 14;
    case Kind::fp32:
    case Kind::fp64:
      return has_any(instruction.name, {"add", "sub"}) && !has_any(instruction.name, {"fm", "fnm"}) ? 3 : 4;
    default: return !has_any(instruction.name, {"mul", "cnt"}) ? 1 : instruction.is_vector ? 8 : 3;
  }
}

}  // namespace

Instruction decode(Address address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> storage;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, reinterpret_cast<const void*>(address),
                                           ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded, storage.data()))) {
    return {.name = "unknown", .extension = "unknown"};
  }
  const Operands operands = Operands(storage).first(decoded.operand_count);
  const Operands visible = operands.first(decoded.operand_count_visible);
  Instruction instruction{ZydisMnemonicGetString(decoded.mnemonic), ZydisISAExtGetString(decoded.meta.isa_ext),
                          decoded.length};
  const std::string_view name = instruction.name;
  instruction.kind = kind_of(decoded, name, visible);
  if (has_any(name, {"nop", "prefetch"})) return instruction;

  constexpr unsigned kVectorBits = 128;
  constexpr unsigned kWordBits = 32;
  unsigned bits = USHRT_MAX;
  for (const ZydisDecodedOperand& operand : operands) {
    const bool is_read = (operand.actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) != 0;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const Register reg = register_of(operand.reg.value);
      if (is_read && !clears(name, visible)) add_register(instruction.sources, reg);
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) add_register(instruction.targets, reg);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      add_register(instruction.sources, register_of(operand.mem.base));
      add_register(instruction.sources, register_of(operand.mem.index));
      if (operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN)
        instruction.memory.add(memory_of(operand, operands, instruction, address + decoded.length));
    }
  }
  // A scalar instruction may name a whole vector, but not only those.
  for (const ZydisDecodedOperand& operand : visible) {
    if (operand.type != ZYDIS_OPERAND_TYPE_IMMEDIATE) bits = std::min<unsigned>(bits, operand.size);
  }
  instruction.is_vector = bits >= kVectorBits && bits != USHRT_MAX;
  if (instruction.is_vector) {
    const bool is_wide = name.ends_with("pd") || name.ends_with('q');
    instruction.elements = bits / (is_wide ? 2 * kWordBits : kWordBits);
  }
  instruction.cycles = cycles_of(instruction);
  instruction.is_atomic =
      (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || (name == "xchg" && instruction.memory.count != 0);
  instruction.repeats_bytes = (decoded.attributes & ZYDIS_ATTRIB_HAS_REP) != 0 && decoded.operand_width == CHAR_BIT;
  instruction.is_counting =
      is_any(name, {"add", "sub", "inc", "dec", "lea", "cmp", "test"}) || has_any(name, {"padd", "psub"});
  instruction.divides = is_any(name, {"div", "idiv"});
  instruction.compares = name == "cmp";
  instruction.sides_with_less = is_any(name, {"jle", "jnle", "jbe", "jnbe"});
  instruction.tests_order = instruction.sides_with_less || is_any(name, {"jl", "jnl", "jb", "jnb"});
  if (instruction.divides || instruction.compares)
    std::ranges::transform(visible, instruction.values.begin(), value_of);
  return instruction;
}

}  // namespace elastic::tracer
