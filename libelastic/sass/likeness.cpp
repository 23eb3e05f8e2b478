#include "sass/likeness.h"

#include "support/text.h"

namespace elastic::sass {
namespace {

constexpr Bits kOrdering{77, 4};
constexpr unsigned kWeak = 0;
constexpr unsigned kReadOnly = 4;
constexpr Bits kEviction{84, 3};
constexpr unsigned kLastUse = 3;
constexpr unsigned kNoAllocation = 5;
constexpr Bits kAtomicOperation{87, 4};
constexpr Bits kCacheOperation{87, 4};
constexpr unsigned kFirstInvalidation = 3;
/// A swap of this kind is in the compiler's own loop for an atomic that shared memory lacks.
constexpr unsigned kSwapsInShared = 87;
constexpr unsigned kSleepsOnBarrier = 84;
constexpr Bits kBarrierThreads{42, 12};
constexpr Bits kBarrierMode{77, 2};
constexpr unsigned kArrives = 1;

bool may_be_global(const Instruction& access) {
  return access.operation->like.empty() || access.operation->like == ".global";
}

}  // namespace

bool is_atomic(const Instruction& instruction) {
  const Kind kind = instruction.kind();
  return kind == Kind::atomic || kind == Kind::float_atomic || kind == Kind::swap;
}

bool is_access(const Instruction& instruction) {
  return instruction.kind() == Kind::load || instruction.kind() == Kind::store || is_atomic(instruction);
}

bool only_computes(const Instruction& instruction) {
  const std::string_view like = instruction.operation->like;
  if (instruction.kind() == Kind::load) return !is_fresh(instruction);
  if (instruction.kind() == Kind::plain)
    return like == "fma" || like == "popc" || like.starts_with("cvt") || like.starts_with("selp") ||
           like.ends_with(".pred");
  return instruction.kind() <= Kind::compare || instruction.kind() == Kind::convergence;
}

bool may_see_other_blocks(const Instruction& instruction) {
  return instruction.kind() == Kind::load && may_be_global(instruction) && instruction.word[kOrdering] != kReadOnly;
}

bool is_fresh(const Instruction& instruction) {
  const Word word = instruction.word;
  return may_see_other_blocks(instruction) &&
         (word[kOrdering] != kWeak || word[kEviction] == kLastUse || word[kEviction] == kNoAllocation);
}

std::string opcode_like(const Instruction& instruction) {
  const std::string_view like = instruction.operation->like;
  const Word word = instruction.word;
  switch (instruction.kind()) {
    case Kind::load: {
      // Nothing marks a volatile load from shared memory.
      const bool is_volatile = is_fresh(instruction) || like == ".shared";
      const bool is_read_only = may_be_global(instruction) && word[kOrdering] == kReadOnly;
      return concat("ld", is_volatile ? ".volatile" : "", like, is_read_only ? ".nc" : "",
                    instruction.writes[0].count > 1 ? ".b64" : ".b32");
    }
    case Kind::store: return concat("st", like);
    case Kind::atomic:
    case Kind::float_atomic:
      if (instruction.writes[0].count == 0) return concat("red", like);
      return concat("atom", like, instruction.kind() == Kind::atomic && word[kAtomicOperation] == 0 ? ".add.u32" : "");
    case Kind::swap: return concat("atom", like.empty() && word.has(kSwapsInShared) ? ".shared" : like, ".cas.b32");
    default: break;
  }
  if (instruction.operation->name == "CCTL" && word[kCacheOperation] >= kFirstInvalidation) return "fence";
  if (like == "nanosleep" && word.has(kSleepsOnBarrier)) return "mbarrier";
  return std::string(like);
}

bool has_descriptor(const Instruction& access) {
  return may_be_global(access) && access.word.has(is_atomic(access) ? 71 : 76);
}

bool is_partial(const Instruction& barrier) {
  return barrier.word[field::kForm] != 5 || barrier.word[kBarrierThreads] != 0 ||
         barrier.word[kBarrierMode] == kArrives;
}

}  // namespace elastic::sass
