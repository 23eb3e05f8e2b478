#include "ptx/instruction_table.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ptx/words.h"

namespace elastic::ptx {
namespace {

using namespace trait;

constexpr Traits kScratch = kReadsScratch | kWritesScratch;
constexpr Traits kWarpWide = kSeesWarp | kWarpSync;

struct Row {
  std::string_view operations;  ///< Separated by spaces.
  Role role;
  Traits traits = 0;
};

constexpr std::array kRows = {
    Row{"abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos createpolicy cvt cvta div dp2a dp4a ex2 fma "
        "fns "
        "isspacep istypep lg2 lop3 mad mad24 madc max min mov mul mul24 neg not or popc prmt rcp rem rsqrt sad selp "
        "set "
        "setp shf shl shr sin slct sqrt sub subc suq szext tanh testp tex tld4 txq xor",
        Role::compute},
    Row{"vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vset vset2 "
        "vset4 vshl vshr vsub vsub2 vsub4",
        Role::compute},
    Row{"ld ldu suld", Role::load},
    Row{"st red sust sured", Role::store},
    Row{"atom", Role::atomic, kFreshRead},
    Row{"applypriority brkpt discard pmevent prefetch prefetchu", Role::effect},
    // Code sleeps in a loop only to wait.
    Row{"fence membar nanosleep", Role::effect, kFence},
    Row{"cp", Role::effect, kSharedMemory | kWritesScratch},
    Row{"bar barrier", Role::barrier, kBarrier},
    Row{"shfl", Role::shuffle, kSeesWarp},
    Row{"vote redux", Role::vote, kSeesWarp},
    Row{"activemask elect match", Role::observe, kSeesWarp},
    Row{"mma movmatrix", Role::observe, kWarpWide},
    Row{"wmma", Role::observe, kWarpWide | kScratch},
    Row{"ldmatrix stmatrix", Role::observe, kWarpWide | kScratch | kSharedMemory},
    // cuDNN spells wgmma.mma_async as _mma.warpgroup.
    Row{"wgmma _mma tcgen05", Role::observe, kNeedsThreadExit | kSeesWarp | kScratch | kSharedMemory},
    Row{"mbarrier", Role::observe, kNeedsThreadExit | kScratch | kSharedMemory},
    Row{"setmaxnreg", Role::effect, kNeedsThreadExit | kSeesWarp},
    Row{"tensormap", Role::effect, kNeedsThreadExit},
    Row{"alloca stacksave", Role::observe, kGrowsStack},
    Row{"stackrestore", Role::effect, kGrowsStack},
    Row{"getctarank mapa", Role::compute, kClusters},
    Row{"griddepcontrol", Role::effect, kDependentLaunch},
    Row{"multimem", Role::observe, kCommunicates},
    Row{"bra brx", Role::branch},
    Row{"call", Role::call},
    Row{"ret", Role::leave},
    Row{"exit", Role::leave, kExits},
    Row{"trap", Role::trap},
};

bool lists(std::string_view words, std::string_view word) {
  for (std::size_t start = 0; start < words.size();) {
    const std::size_t end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == word) return true;
    start = end + 1;
  }
  return false;
}

Space space_of(const Instruction& instruction) {
  if (is_one_of(instruction.operation(), {"suld", "sust", "sured"})) return Space::global;
  for (const std::string_view keyword : {".shared", ".global", ".local", ".const", ".param"}) {
    if (instruction.has(keyword)) return space_named(keyword);
  }
  return Space::generic;
}

void describe_memory_access(const Instruction& instruction, Meaning& meaning) {
  const bool reads = meaning.role != Role::store;
  const bool is_generic = meaning.space == Space::generic;
  if (reads && !instruction.has(".nc")) {
    if (has_any(instruction, {".volatile", ".relaxed", ".acquire", ".mmio", ".cv", ".cg", ".lu", ".L1::no_allocate"})) {
      meaning.traits |= kFreshRead;
    }
    if (is_generic || meaning.space == Space::global) {
      meaning.traits |= (meaning.traits & kFreshRead) != 0 ? kPolls | kReadsGlobal : kReadsGlobal;
    }
  }
  if (meaning.role != Role::load && (is_generic || meaning.space == Space::global)) meaning.traits |= kWritesGlobal;
  if (is_generic || meaning.space == Space::shared || meaning.space == Space::local) {
    if (reads) meaning.traits |= kReadsScratch;
    if (meaning.role != Role::load) meaning.traits |= kWritesScratch;
  }
  if (has_any(instruction, {".acquire", ".acq_rel"})) meaning.traits |= kFence;
  if (instruction.has(".async")) meaning.traits |= kNeedsThreadExit;
}

void describe_barrier(const Instruction& instruction, Meaning& meaning) {
  if (instruction.has(".warp")) {
    meaning = {.role = Role::effect, .has_member_mask = true, .traits = kWarpWide};
  } else if (instruction.has(".cluster")) {
    meaning.role = Role::effect;
  } else if (instruction.has(".arrive")) {
    meaning.role = Role::effect;
    meaning.traits |= kNeedsThreadExit;
  } else if (instruction.has(".red")) {
    meaning.role = Role::reducing_barrier;
  }
}

/// Whether the opcode has integer types, and no modifier that changes the arithmetic.
bool is_plain_integer(std::string_view opcode, bool allows_short) {
  for (std::size_t dot = opcode.find('.'); dot != std::string_view::npos;) {
    const std::size_t next = opcode.find('.', dot + 1);
    const std::string_view part = opcode.substr(dot + 1, next - dot - 1);
    const bool is_known =
        is_one_of(part, {"s32", "u32", "b32", "s64", "u64", "b64", "lo", "wide", "lt", "le", "gt", "ge", "ls", "hs"});
    if (!is_known && !(allows_short && is_one_of(part, {"s16", "u16", "b16", "hi"}))) return false;
    dot = next;
  }
  return true;
}

Arithmetic arithmetic_of(const Instruction& instruction) {
  using enum Arithmetic;
  constexpr std::array<std::pair<std::string_view, Arithmetic>, 14> kNames = {{{"cvt", convert},
                                                                               {"add", add},
                                                                               {"sub", subtract},
                                                                               {"mul", multiply},
                                                                               {"mad", multiply_add},
                                                                               {"div", divide},
                                                                               {"shl", shift_left},
                                                                               {"shr", shift_right},
                                                                               {"bfe", extract},
                                                                               {"and", bit_and},
                                                                               {"or", bit_or},
                                                                               {"xor", bit_xor},
                                                                               {"selp", select},
                                                                               {"setp", compare}}};
  if (instruction.operation() == "mov") return move;
  for (const auto& [name, arithmetic] : kNames) {
    if (instruction.operation() != name || instruction.opcode == name) continue;
    return is_plain_integer(instruction.opcode, arithmetic == convert || arithmetic == compare) ? arithmetic : none;
  }
  return none;
}

/// Whether `name` is `stem` followed by a number below `limit`.
bool is_numbered(std::string_view name, std::string_view stem, int limit) {
  if (!name.starts_with(stem)) return false;
  for (int number = 0; number < limit; ++number) {
    if (name.substr(stem.size()) == std::to_string(number)) return true;
  }
  return false;
}

std::optional<SpecialRegister> component_of(std::string_view vector, bool is_x) {
  if (vector == "%tid") return SpecialRegister{is_x ? Special::column : Special::row};
  if (vector == "%ntid") return SpecialRegister{is_x ? Special::width : Special::uniform};
  if (is_one_of(vector, {"%ctaid", "%nctaid"})) return SpecialRegister{};
  if (lists("%clusterid %nclusterid %cluster_ctaid %cluster_nctaid", vector))
    return SpecialRegister{.traits = kClusters};
  return std::nullopt;
}

/// Whether a word of the name, mangled or not, starts with `prefix`.
bool has_word_starting(std::string_view name, std::string_view prefix) {
  for (std::size_t at = name.find(prefix); at != std::string_view::npos; at = name.find(prefix, at + 1)) {
    if (at == 0 || name[at - 1] < 'a' || name[at - 1] > 'z') return true;
  }
  return false;
}

}  // namespace

Space space_named(std::string_view keyword) {
  if (keyword == ".shared") return Space::shared;
  if (keyword == ".local") return Space::local;
  if (keyword == ".const") return Space::constant;
  return keyword == ".param" ? Space::parameter : Space::global;
}

Meaning meaning_of(const Instruction& instruction) {
  const std::string_view operation = instruction.operation();
  const auto* row = std::ranges::find_if(kRows, [&](const Row& each) { return lists(each.operations, operation); });
  if (row == kRows.end()) return {};

  Meaning meaning{.role = row->role,
                  .arithmetic = arithmetic_of(instruction),
                  .space = space_of(instruction),
                  .traits = row->traits};
  meaning.reads_carry = is_one_of(operation, {"addc", "subc", "madc"});
  meaning.writes_carry = instruction.has(".cc");
  if (row->role == Role::load || row->role == Role::store || row->role == Role::atomic) {
    describe_memory_access(instruction, meaning);
  } else if (row->role == Role::barrier) {
    describe_barrier(instruction, meaning);
  } else if (is_one_of(operation, {"shfl", "vote", "redux", "match", "elect"})) {
    meaning.has_member_mask = instruction.has(".sync");
    if (meaning.has_member_mask) meaning.traits |= kWarpSync;
    if (!meaning.has_member_mask) meaning.role = Role::observe;
    if (instruction.has(".all") && operation == "match") meaning.role = Role::vote;
  } else if (operation == "cp" && !instruction.has(".bulk")) {
    meaning.traits |= kAsyncCopy | (instruction.has(".global") ? kReadsGlobal : 0);
  }

  if (meaning.space == Space::shared) meaning.traits |= kSharedMemory;
  if (instruction.has(".volatile")) meaning.traits |= kVolatile;
  if (has_any(instruction, {".bulk", ".mbarrier"})) meaning.traits |= kNeedsThreadExit;
  if (has_any(instruction, {".cluster", "::cluster", ".cta_group::2"})) meaning.traits |= kClusters;
  return meaning;
}

std::optional<SpecialRegister> special_register(std::string_view name) {
  if (name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z")) {
    return component_of(name.substr(0, name.size() - 2), name.back() == 'x');
  }
  if (name == "%laneid") return SpecialRegister{Special::lane, kSeesWarp};
  if (name == "%warpid") return SpecialRegister{Special::warp, kSeesWarp};
  if (lists("%lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt", name)) {
    return SpecialRegister{Special::varying, kSeesWarp};
  }
  if (lists("%nwarpid %nsmid", name)) return SpecialRegister{};
  if (name == "%dynamic_smem_size") return SpecialRegister{.traits = kSharedMemory};
  // Cooperative groups keep barriers there, and count on finding them as a new block does.
  if (lists("%reserved_smem_offset_begin %reserved_smem_offset_end %reserved_smem_offset_cap", name) ||
      is_numbered(name, "%reserved_smem_offset_", 2)) {
    return SpecialRegister{.traits = kSharedMemory | kNeedsThreadExit};
  }
  if (name == "%current_graph_exec") return SpecialRegister{.traits = kLaunchesKernels};
  if (lists("%cluster_ctarank %cluster_nctarank %is_explicit_cluster", name))
    return SpecialRegister{.traits = kClusters};
  if (is_numbered(name, "%envreg", 32)) return SpecialRegister{.traits = kCooperative};
  const bool is_counter = is_numbered(name.ends_with("_64") ? name.substr(0, name.size() - 3) : name, "%pm", 8);
  if (is_counter || lists("%smid %clock %clock_hi %clock64 %globaltimer %globaltimer_lo %globaltimer_hi", name)) {
    return SpecialRegister{Special::varying};
  }
  return std::nullopt;
}

bool is_driver_function(std::string_view name) {
  return is_one_of(name, {"vprintf", "malloc", "free", "__assertfail"});
}

Traits traits_of_symbol(std::string_view name) {
  if (starts_with_any(name,
                      {"cudaLaunchDevice", "cudaGetParameterBuffer", "cudaCDP2", "__cudaCDP2", "cudaGraphLaunch"})) {
    return kLaunchesKernels;
  }
  if (name.starts_with("cudaCG")) return kCooperative;
  return has_word_starting(name, "nccl") || has_word_starting(name, "nvshmem") ? kCommunicates : 0;
}

}  // namespace elastic::ptx
