#include "emulate/machine.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

extern "C" {
#include <libvex.h>
#include <libvex_guest_amd64.h>
#include <libvex_trc_values.h>

// Translated code is jumped to with the state in RBP and an aligned stack, may change any register, and jumps back with
// its reason in RBP.
std::uint64_t enter_translation(void* state, const void* code);
void leave_translation();
}

asm(R"(
  .pushsection .text
enter_translation:
  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push %rax
  mov %rdi, %rbp
  jmp *%rsi
leave_translation:
  mov %rbp, %rax
  pop %rcx; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
  ret
  .popsection
)");

namespace elastic::tracer {
namespace {

constexpr Address kStackBytes = 256 << 20;
constexpr Address kCodeBytes = 256 << 20;

Range reserve(Address bytes, int rights) {
  void* start = ::mmap(nullptr, bytes, rights, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  return {reinterpret_cast<Address>(start), reinterpret_cast<Address>(start) + bytes};
}

template <class T>
T load(Address address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

__attribute__((noreturn)) void give_up() { std::abort(); }

VexArchInfo this_processor() {
  VexArchInfo info;
  LibVEX_default_VexArchInfo(&info);
  info.endness = VexEndnessLE;
  info.hwcaps = VEX_HWCAPS_AMD64_SSE3 | VEX_HWCAPS_AMD64_SSSE3 | VEX_HWCAPS_AMD64_CX16 | VEX_HWCAPS_AMD64_RDTSCP;
  if (__builtin_cpu_supports("avx")) info.hwcaps |= VEX_HWCAPS_AMD64_AVX;
  if (__builtin_cpu_supports("avx2"))
    info.hwcaps |= VEX_HWCAPS_AMD64_AVX2 | VEX_HWCAPS_AMD64_BMI | VEX_HWCAPS_AMD64_LZCNT | VEX_HWCAPS_AMD64_F16C;
  return info;
}

}  // namespace

/// The engine spills registers behind the state and two shadows of it.
struct alignas(16) Machine::State {
  std::array<VexGuestAMD64State, 3> guest;
  std::array<char, LibVEX_N_SPILL_BYTES> spills;
};

Machine::Machine(const Mappings& mappings)
    : mappings_(mappings),
      state_(std::make_unique<State>()),
      general_(reinterpret_cast<std::uint64_t*>(&state_->guest[0].guest_RAX)),
      position_(reinterpret_cast<Address*>(&state_->guest[0].guest_RIP)),
      thread_memory_(reinterpret_cast<Address>(__builtin_thread_pointer())),
      stack_(reserve(kStackBytes, PROT_READ | PROT_WRITE)),
      free_code_(reserve(kCodeBytes, PROT_READ | PROT_WRITE | PROT_EXEC)) {
  VexControl control;
  LibVEX_default_VexControl(&control);
  control.guest_max_insns = 1;
  control.guest_chase = False;
  control.iropt_unroll_thresh = 0;
  LibVEX_Init(
      give_up, [](const HChar*, SizeT) {}, 0, &control);
  constexpr unsigned kUsualRounding = 0x1F80;
  _mm_setcsr(kUsualRounding);
}

Machine::~Machine() = default;

void Machine::call(void (*function)(void*), void* argument) {
  VexGuestAMD64State& guest = state_->guest[0];
  LibVEX_GuestAMD64_initialise(&guest);
  guest.host_EvC_COUNTER = INT_MAX;
  guest.guest_FS_CONST = thread_memory_;
  guest.guest_RIP = reinterpret_cast<Address>(function);
  guest.guest_RDI = reinterpret_cast<Address>(argument);
  guest.guest_RSP = stack_.end - kPageBytes - sizeof kEnd;
  *reinterpret_cast<Address*>(guest.guest_RSP) = kEnd;
}

Code Machine::translate(Address address) {
  VexGuestExtents extents;
  Int used = 0;
  VexTranslateArgs request{};  // NOLINT(bugprone-invalid-enum-default-initialization): they are set below.
  request.arch_guest = request.arch_host = VexArchAMD64;
  request.archinfo_guest = request.archinfo_host = this_processor();
  LibVEX_default_VexAbiInfo(&request.abiinfo_both);
  request.abiinfo_both.guest_stack_redzone_size = 128;
  request.abiinfo_both.guest_amd64_assume_fs_is_const = True;
  request.guest_bytes = reinterpret_cast<const UChar*>(address);
  request.guest_bytes_addr = address;
  request.guest_extents = &extents;
  request.chase_into_ok = [](void*, Addr) -> Bool { return False; };
  request.needs_self_check = [](void*, VexRegisterUpdates*, const VexGuestExtents*) -> UInt { return 0; };
  request.host_bytes = reinterpret_cast<UChar*>(free_code_.start);
  request.host_bytes_size = static_cast<Int>(free_code_.bytes());
  request.host_bytes_used = &used;
  request.disp_cp_xassisted = reinterpret_cast<const void*>(leave_translation);
  if (LibVEX_Translate(&request).status != VexTranslateResult::VexTransOK) throw std::bad_alloc();
  free_code_.start += used;
  return request.host_bytes;
}

Machine::Outcome Machine::run(Code code) {
  switch (enter_translation(state_.get(), code)) {
    case VEX_TRC_JMP_BORING:
    case VEX_TRC_JMP_YIELD:
    case VEX_TRC_JMP_EMWARN:
    case VEX_TRC_JMP_INVALICACHE: return Outcome::done;
    case VEX_TRC_JMP_SYS_SYSCALL: return call_system();
    case VEX_TRC_JMP_NODECODE: return Outcome::unknown_instruction;
    default: return Outcome::crashed;
  }
}

/// Nothing may reach beyond this process's own memory.
Machine::Outcome Machine::call_system() {
  std::uint64_t& result = general_[kRax];
  const auto really = [&] {
    const int programs = errno;
    const long given = ::syscall(static_cast<long>(result), general(kRdi), general(kRsi), general(kRdx), general(kR10),
                                 general(kR8), general(kR9));
    result = given == -1 ? -errno : given;
    errno = programs;
  };
  const Mapping* mapping = mappings_.at(general(kRdi));
  switch (result) {
    case SYS_exit:
    case SYS_exit_group:
    case SYS_tgkill: return Outcome::crashed;
    case SYS_mmap: (general(kR10) & MAP_ANONYMOUS) != 0 ? really() : void(result = -ENODEV); break;
    case SYS_mprotect: mapping == nullptr || !mapping->is_shared ? really() : void(result = 0); break;
    case SYS_brk:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_clock_gettime:
    case SYS_getrusage: really(); break;
    case SYS_write:
    case SYS_pwrite64: result = general(kRdx); break;
    case SYS_futex:
    case SYS_madvise: result = 0; break;
    default: result = -ENOSYS;
  }
  return Outcome::done;
}

std::int64_t Machine::index_of(const MemoryOperand& operand, unsigned lane) const {
  const auto vectors = reinterpret_cast<Address>(&state_->guest[0].guest_YMM0);
  const Address place = vectors + (operand.index - kFirstVector) * sizeof(U256) + lane * operand.index_bytes;
  return operand.index_bytes == sizeof(std::int32_t) ? load<std::int32_t>(place) : load<std::int64_t>(place);
}

std::int64_t Machine::value_of(const Instruction& instruction, std::size_t side) const {
  const Value& value = instruction.values[side];
  if (value.place == Value::In::constant) return value.constant;
  const Address place = value.place == Value::In::memory ? address_of(instruction.memory.items[0])
                                                         : reinterpret_cast<Address>(general_ + value.which);
  if (value.bytes == sizeof(std::int64_t)) return load<std::int64_t>(place);
  return value.bytes == sizeof(std::int32_t) ? load<std::int32_t>(place) : 0;
}

std::uint64_t Machine::argument(unsigned place) const {
  constexpr std::array kInRegisters = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
  if (place < kInRegisters.size()) return general(kInRegisters[place]);
  return load<std::uint64_t>(general(kRsp) + sizeof(Address) * (1 + place - kInRegisters.size()));
}

void Machine::return_with(std::uint64_t result) {
  general_[kRax] = result;
  *position_ = load<Address>(general(kRsp));
  general_[kRsp] += sizeof(Address);
}

}  // namespace elastic::tracer
