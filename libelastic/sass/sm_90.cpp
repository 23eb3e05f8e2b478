// Hopper's machine code, sm_90a included. NVIDIA does not document it: tests/sass/ holds these tables against nvdisasm.

#include <algorithm>
#include <bit>

#include "sass/architecture.h"

namespace elastic::sass {
namespace {

using Count = unsigned (*)(Word);

template <unsigned kCount>
unsigned always(Word /*word*/) {
  return kCount;
}
template <unsigned kCount>
unsigned if_has_uniform(Word word) {
  return word.has(91) ? kCount : 0;
}

unsigned by_size(Word word) { return std::array{1U, 1U, 1U, 1U, 1U, 2U, 4U, 4U}[word[{73, 3}]]; }
template <unsigned kForm>
unsigned by_size_in(Word word) {
  return word[field::kForm] == kForm ? by_size(word) : 0;
}
unsigned by_integer_type(Word word) { return std::array{1U, 1U, 2U, 2U, 4U, 4U, 4U, 4U}[word[{73, 3}]]; }
/// Halves, bfloat16 and floats each come in 4, 8 and 16 bytes. The last type is a double.
unsigned by_float_type(Word word) { return word[{73, 4}] == 15 ? 2 : 1U << word[{73, 4}] % 3; }
unsigned by_target_format(Word word) { return word[{75, 2}] == 3 ? 2 : 1; }
unsigned by_source_format(Word word) { return word[{84, 2}] == 3 ? 2 : 1; }
unsigned by_matrices(Word word) { return 1U << word[{72, 2}]; }
unsigned by_special_size(Word word) { return word.has(80) ? 2 : 1; }
unsigned by_match_size(Word word) { return word.has(73) ? 2 : 1; }
unsigned by_half_accumulator(Word word) { return word.has(76) ? 4 : 2; }
unsigned by_integer_accumulator(Word word) { return word.has(86) ? 4 : 2; }
unsigned by_double_accumulator(Word word) { return word[{76, 2}] == 0 ? 4 : 8; }
unsigned by_double_depth(Word word) { return 2U << word[{76, 2}]; }
unsigned by_group_accumulator(Word word) { return (word[{53, 5}] + 1) * (word.has(75) ? 4 : 2); }
unsigned by_integer_group_accumulator(Word word) {
  const unsigned shape = word[{53, 6}] / 3;
  return shape < 4 ? 4 * (shape + 1) : 8 * (shape - 1);
}
unsigned if_operand_in_registers(Word word) { return word[field::kForm] == 6 ? 4 : 0; }
unsigned by_first_channels(Word word) { return std::min(std::popcount(word[{72, 4}]), 2); }
unsigned by_last_channels(Word word) { return std::popcount(word[{72, 4}]) - by_first_channels(word); }
template <unsigned... kForms>
unsigned if_form(Word word) {
  return ((word[field::kForm] == kForms) || ...) ? 1 : 0;
}
unsigned if_third_is_plain(Word word) { return word.has(67) ? 0 : 1; }
unsigned if_third_is_uniform(Word word) { return word.has(67) ? 1 : 0; }
unsigned if_reducing(Word word) { return word[{77, 2}] == 2 ? 1 : 0; }
unsigned if_mask_in_register(Word word) { return word[field::kForm] == 1 ? 1 : 0; }
unsigned if_arriving(Word word) { return word[field::kForm] == 4 ? 2 : 0; }
unsigned if_testing(Word word) { return word[field::kForm] == 2 ? 1 : 0; }
unsigned if_tests_mask(Word word) { return word[field::kForm] == 4 ? if_has_uniform<1>(word) : 0; }
unsigned if_target_in_registers(Word word) { return 2 * if_form<1>(word); }
unsigned if_allocating(Word word) { return word.has(73) ? 1 : 0; }

constexpr Field of(Field field, Count count) { return {field.file, field.at, count}; }
constexpr Field pair(Field field) { return of(field, always<2>); }
constexpr Field four(Field field) { return of(field, always<4>); }
constexpr Field uniform(Field field) {
  const bool is_predicate = field.file == File::predicate;
  if (field.file == File::general || is_predicate) field.file = is_predicate ? File::uniform_predicate : File::uniform;
  return field;
}

// NOLINTBEGIN(readability-identifier-naming): the table must be narrow.
constexpr Field D{File::general, 16};
constexpr Field A{File::general, 24};
constexpr Field B{File::general, Field::kSecond};
constexpr Field C{File::general, Field::kThird};
constexpr Field X{File::general, Field::kFlexible};
constexpr Field R32{File::general, 32};
constexpr Field R64{File::general, 64};
constexpr Field U{File::predicate, 81};
constexpr Field V{File::predicate, 84};
constexpr Field P{File::predicate, 87};
constexpr Field Q{File::predicate, 77};
constexpr Field S{File::predicate, 68};
constexpr Field Masked{File::predicate, Field::kMasked};
constexpr Field Result{File::barrier_result};
// The uniform part of an address: an offset, or a descriptor.
constexpr Field Near32{File::uniform, 32, if_has_uniform<1>};
constexpr Field Near64{File::uniform, 64, if_has_uniform<1>};
constexpr Field Far32{File::uniform, 32, if_has_uniform<2>};
constexpr Field Far64{File::uniform, 64, if_has_uniform<2>};
constexpr Field Handle{File::uniform, 40, if_has_uniform<2>};
// NOLINTEND(readability-identifier-naming)

template <unsigned... kForms>
constexpr std::uint8_t kOnly = ((1U << kForms) | ...);
/// A register, number or uniform register as the second source; as the third; as either.
constexpr std::uint8_t kSecond = kOnly<1, 4, 6>;
constexpr std::uint8_t kThird = kOnly<1, 2, 7>;
constexpr std::uint8_t kEither = kSecond | kThird;
constexpr std::uint8_t kOne = kOnly<4>;

constexpr bool kVariable = true;

/// Its twin in the uniform data path.
constexpr Operation uniform(Operation operation, std::string_view name) {
  operation.code |= 0x80;
  operation.name = name;
  operation.forms &= kOnly<1, 2, 4>;
  operation.is_uniform = true;
  for (Field& field : operation.writes) field = uniform(field);
  for (Field& field : operation.reads) field = uniform(field);
  return operation;
}

using enum Kind;

// The analyses see through none of these. `cvt` and `selp` tell them that a flag may pass unchanged.
constexpr std::string_view kComputes = "fma";

// clang-format off
constexpr Operation kSelect{0x007, "SEL", kSecond, plain, "selp.b32", {D}, {A, B, P}};
constexpr Operation kPackPredicates{0x003, "P2R", kOne, plain, "cvt", {D}, {A, Masked}};
constexpr Operation kUnpackPredicates{0x004, "R2P", kOne, plain, "cvt.pred", {Masked}, {A}};
constexpr Operation kCompare{0x00c, "ISETP", kSecond, compare, "setp", {U, V}, {A, B, P, S}};
constexpr Operation kAdd{0x010, "IADD3", kSecond, add, kComputes, {D, U, V}, {A, B, C, P, Q}};
constexpr Operation kShiftAdd{0x011, "LEA", kEither, shift_add, kComputes, {D, U}, {A, B, C, P}};
constexpr Operation kLogic{0x012, "LOP3", kSecond, logic, "cvt", {D, U}, {A, B, C, P}};
constexpr Operation kPermute{0x016, "PRMT", kEither, plain, "cvt", {D}, {A, B, C}};
constexpr Operation kShift{0x019, "SHF", kEither, shift, kComputes, {D}, {A, B, C}};
constexpr Operation kExtend{0x01a, "SGXT", kSecond, plain, "cvt", {D}, {A, B}};
constexpr Operation kMask{0x01b, "BMSK", kSecond, plain, kComputes, {D}, {A, B}};
constexpr Operation kMultiplyAdd{0x024, "IMAD", kEither, multiply_add, kComputes, {D}, {A, B, C, P}};
constexpr Operation kWideMultiplyAdd{0x025, "IMAD", kEither, multiply_add, kComputes, {pair(D), U}, {A, B, pair(C), P}};

constexpr std::array kOperations = std::to_array<Operation>({
    // Integers
    {0x002, "MOV", kSecond, move, kComputes, {D}, {B}},
    {0x00f, "VIMNMX3", kSecond, plain, kComputes, {D}, {A, B, C, P}},
    {0x013, "IABS", kSecond, plain, kComputes, {D}, {B}},
    {0x014, "VABSDIFF", kEither, plain, kComputes, {D, U}, {A, B, C}},
    {0x015, "VABSDIFF4", kEither, plain, kComputes, {D, U}, {A, B, C}},
    {0x01c, "PLOP3", kOne, plain, "lop3.pred", {U, V}, {P, Q, of(S, if_third_is_plain), of(uniform(S), if_third_is_uniform)}},
    {0x026, "IDP", kOnly<1, 6>, plain, kComputes, {D}, {A, B, C}},
    {0x027, "IMAD", kEither, plain, kComputes, {D, U}, {A, B, pair(C), P}},
    {0x036, "VIADD", kSecond, add, kComputes, {D}, {A, B}},
    {0x038, "I2I", kSecond, plain, "cvt", {D}, {B}},
    {0x039, "I2IP", kSecond, plain, "cvt", {D}, {A, B, C}},
    {0x046, "VIADDMNMX", kEither, plain, kComputes, {D}, {A, B, C, P}},
    {0x048, "VIMNMX", kSecond, plain, kComputes, {D, U, V}, {A, B, P}},
    {0x100, "FLO", kSecond, plain, kComputes, {D, U}, {B}, kVariable},
    {0x101, "BREV", kSecond, plain, kComputes, {D}, {B}, kVariable},
    {0x109, "POPC", kSecond, plain, "popc", {D}, {B}, kVariable},
    kSelect, kPackPredicates, kUnpackPredicates, kCompare, kAdd, kShiftAdd, kLogic, kPermute, kShift, kExtend, kMask,
    kMultiplyAdd, kWideMultiplyAdd,

    // The uniform data path
    uniform(kSelect, "USEL"), uniform(kPackPredicates, "UP2UR"), uniform(kUnpackPredicates, "UR2UP"),
    uniform(kCompare, "UISETP"), uniform(kAdd, "UIADD3"), uniform(kShiftAdd, "ULEA"), uniform(kLogic, "ULOP3"),
    uniform(kPermute, "UPRMT"), uniform(kShift, "USHF"), uniform(kExtend, "USGXT"), uniform(kMask, "UBMSK"),
    uniform(kMultiplyAdd, "UIMAD"), uniform(kWideMultiplyAdd, "UIMAD"),
    uniform({0x017, "", kOnly<1, 4>, plain, kComputes, {pair(D), U, V}, {pair(A), pair(B), pair(C), P, Q}}, "UIADD3"),
    uniform({0x01c, "", kOne, plain, "lop3.pred", {U, V}, {P, Q, S}}, "UPLOP3"),
    uniform({0x03d, "", kSecond, plain, kComputes, {D, U}, {B}}, "UFLO"),
    uniform({0x03e, "", kSecond, plain, kComputes, {D}, {B}}, "UBREV"),
    uniform({0x03f, "", kSecond, plain, "popc", {D}, {B}}, "UPOPC"),
    {0x082, "UMOV", kOnly<4, 6>, move, kComputes, {uniform(D)}, {B}, false, true},
    {0x0ca, "R2UR", kOnly<1>, move, kComputes, {uniform(D), U}, {A}},

    // Floating point
    {0x008, "FSEL", kSecond, plain, "selp.b32", {D}, {A, B, P}},
    {0x009, "FMNMX", kSecond, plain, kComputes, {D}, {A, B, P}},
    {0x00a, "FSET", kSecond, plain, "cvt", {D}, {A, B, P}},
    {0x00b, "FSETP", kSecond, plain, "testp.pred", {U, V}, {A, B, P}},
    {0x020, "FMUL", kSecond, plain, kComputes, {D}, {A, B}},
    {0x021, "FADD", kThird, plain, kComputes, {D}, {A, X}},
    {0x023, "FFMA", kEither, plain, kComputes, {D}, {A, B, C}},
    {0x028, "DMUL", kSecond, plain, kComputes, {pair(D)}, {pair(A), pair(B)}},
    {0x029, "DADD", kThird, plain, kComputes, {pair(D)}, {pair(A), pair(C)}},
    {0x02a, "DSETP", kThird, plain, "testp.pred", {U, V}, {pair(A), pair(X), P}},
    {0x02b, "DFMA", kEither, plain, kComputes, {pair(D)}, {pair(A), pair(B), pair(C)}},
    {0x030, "HADD2", kThird, plain, kComputes, {D}, {A, X}},
    {0x031, "HFMA2", kEither, plain, kComputes, {D}, {A, B, C}},
    {0x032, "HMUL2", kSecond, plain, kComputes, {D}, {A, B}},
    {0x033, "HSET2", kThird, plain, "cvt", {D}, {A, X, P}},
    {0x034, "HSETP2", kThird, plain, "testp.pred", {U, V}, {A, X, P}},
    {0x035, "HFMA2", kOnly<1, 2, 4>, plain, kComputes, {D}, {A, B, C}},
    {0x03e, "F2FP", kSecond, plain, "cvt", {D}, {A, B, C}},
    {0x040, "HMNMX2", kSecond, plain, kComputes, {D}, {A, B, P}},
    {0x043, "F2IP", kSecond, plain, "cvt", {D}, {A, B, C}},
    {0x045, "I2FP", kSecond, plain, "cvt", {D}, {B}},
    {0x102, "FCHK", kSecond, plain, "testp.pred", {U}, {A, B}, kVariable},
    {0x104, "F2F", kSecond, plain, "cvt", {D}, {B}, kVariable},
    {0x105, "F2I", kSecond, plain, "cvt", {D}, {B}, kVariable},
    {0x106, "I2F", kSecond, plain, "cvt", {D}, {B}, kVariable},
    {0x107, "FRND", kSecond, plain, "cvt", {D}, {B}, kVariable},
    {0x108, "MUFU", kSecond, plain, kComputes, {D}, {B}, kVariable},
    {0x110, "F2F", kSecond, plain, "cvt", {of(D, by_target_format)}, {of(B, by_source_format)}, kVariable},
    {0x111, "F2I", kSecond, plain, "cvt", {of(D, by_target_format)}, {of(B, by_source_format)}, kVariable},
    {0x112, "I2F", kSecond, plain, "cvt", {of(D, by_target_format)}, {of(B, by_source_format)}, kVariable},
    {0x113, "FRND", kSecond, plain, "cvt", {pair(D)}, {pair(B)}, kVariable},

    // Matrices. Their sources may be listed longer than they are.
    {0x037, "IMMA", kOnly<1>, plain, "mma", {of(D, by_integer_accumulator)}, {four(A), four(R32), of(R64, by_integer_accumulator), {File::general, 40}}},
    {0x03c, "HMMA", kOnly<1>, plain, "mma", {of(D, by_half_accumulator)}, {four(A), four(R32), of(R64, by_half_accumulator), {File::general, 40}}},
    {0x03f, "DMMA", kOnly<1>, plain, "mma", {of(D, by_double_accumulator)}, {of(A, by_double_depth), of(R32, by_double_depth), of(R64, by_double_accumulator)}, kVariable},
    {0x03a, "MOVM", kOnly<1>, plain, "movmatrix", {D}, {A}, kVariable},
    {0x03b, "LDSM", kOne, plain, "ldmatrix", {of(D, by_matrices)}, {A, Near32}, kVariable},
    {0x044, "STSM", kOne, plain, "stmatrix", {}, {A, of(R32, by_matrices), Near64}, kVariable},
    {0x1c5, "WARPGROUP", kOne, plain, "wgmma", {}, {}},
    {0x1f0, "HGMMA", kOnly<4, 6>, plain, "wgmma", {of(D, by_group_accumulator)}, {of(A, if_operand_in_registers), of(R64, by_group_accumulator), four(uniform(A)), four(uniform(R32)), uniform(P)}},
    {0x1f1, "IGMMA", kOnly<4, 6>, plain, "wgmma", {of(D, by_integer_group_accumulator)}, {of(A, if_operand_in_registers), of(R64, by_integer_group_accumulator), four(uniform(A)), four(uniform(R32)), uniform(P)}},
    {0x1f3, "QGMMA", kOnly<4, 6>, plain, "wgmma", {of(D, by_group_accumulator)}, {of(A, if_operand_in_registers), of(R64, by_group_accumulator), four(uniform(A)), four(uniform(R32)), uniform(P)}},

    // Across a warp. These wait for no lane: the compiler puts a WARPSYNC before them where one may be missing.
    {0x006, "VOTE", kOne, plain, "vote", {D, U}, {P}},
    {0x02f, "ELECT", kOne, plain, "elect", {uniform(D), U}, {P}},
    {0x086, "VOTEU", kOne, plain, "vote", {uniform(D), uniform(U)}, {P}},
    {0x189, "SHFL", kOnly<1, 2, 4, 7>, plain, "shfl", {D, U}, {A, of(R32, if_form<1, 2>), of(R64, if_form<1, 4>)}, kVariable},
    {0x1a1, "MATCH", kOnly<1>, plain, "match", {D, U}, {of(A, by_match_size)}, kVariable},
    {0x1c4, "REDUX", kOnly<1>, plain, "redux", {uniform(D)}, {A}, kVariable},

    // Special registers and constants
    {0x005, "CS2R", kOne, special, "", {of(D, by_special_size)}, {}},
    {0x119, "S2R", kOne, special, "", {D}, {}, kVariable},
    {0x1c3, "S2UR", kOne, special, "", {uniform(D)}, {}, kVariable, true},
    {0x0b9, "ULDC", kOnly<5>, constant, "", {of(uniform(D), by_size)}, {}, false, true},
    {0x0bb, "ULDC", kOnly<5>, constant, "", {of(uniform(D), by_size)}, {uniform(A)}, false, true},
    {0x182, "LDC", kOnly<5>, constant, "", {of(D, by_size)}, {A}, kVariable},

    // Memory. The first two sources are the address.
    {0x180, "LD", kOne, load, "", {of(D, by_size)}, {pair(A), Far32}, kVariable},
    {0x181, "LDG", kOnly<1, 4>, load, ".global", {of(D, by_size), U}, {pair(A), Far32}, kVariable},
    {0x183, "LDL", kOne, load, ".local", {of(D, by_size)}, {A, Near32}, kVariable},
    {0x184, "LDS", kOne, load, ".shared", {of(D, by_size)}, {A, Near32}, kVariable},
    {0x185, "ST", kOnly<1, 4>, store, "", {}, {pair(A), Far64, of(R64, by_size_in<1>), of(R32, by_size_in<4>)}, kVariable},
    {0x186, "STG", kOnly<1, 4>, store, ".global", {}, {pair(A), Far64, of(R32, by_size)}, kVariable},
    {0x187, "STL", kOnly<1, 4>, store, ".local", {}, {A, Near64, of(R32, by_size)}, kVariable},
    {0x188, "STS", kOnly<1, 4>, store, ".shared", {}, {A, Near64, of(R32, by_size)}, kVariable},
    {0x18a, "ATOM", kOnly<1, 4>, atomic, "", {of(D, by_integer_type), U}, {pair(A), Far64, of(R32, by_integer_type)}, kVariable},
    {0x18b, "ATOM", kOnly<1>, swap, "", {of(D, by_integer_type), U}, {pair(A), Far64, of(R32, by_integer_type), of(R64, by_integer_type)}, kVariable},
    {0x18c, "ATOMS", kOnly<1, 4, 7>, atomic, ".shared", {of(D, by_integer_type)}, {A, Near64, of(R32, by_integer_type)}, kVariable},
    {0x18d, "ATOMS", kOnly<1>, swap, ".shared", {of(D, by_integer_type)}, {A, Near64, of(R32, by_integer_type), of(R64, by_integer_type)}, kVariable},
    {0x18e, "REDG", kOne, atomic, ".global", {}, {pair(A), Far64, of(R32, by_integer_type)}, kVariable},
    {0x1a2, "ATOM", kOnly<1, 4>, float_atomic, "", {of(D, by_float_type), U}, {pair(A), Far64, of(R32, by_float_type)}, kVariable},
    {0x1a3, "ATOMG", kOnly<1, 4>, float_atomic, ".global", {of(D, by_float_type), U}, {pair(A), Far64, of(R32, by_float_type)}, kVariable},
    {0x1a6, "REDG", kOne, float_atomic, ".global", {}, {pair(A), Far64, of(R32, by_float_type)}, kVariable},
    {0x1a8, "ATOMG", kOnly<1, 4>, atomic, ".global", {of(D, by_integer_type), U}, {pair(A), Far64, of(R32, by_integer_type)}, kVariable},
    {0x1a9, "ATOMG", kOnly<1>, swap, ".global", {of(D, by_integer_type), U}, {pair(A), Far64, of(R32, by_integer_type), of(R64, by_integer_type)}, kVariable},
    {0x1aa, "QSPC", kOnly<1>, plain, "isspacep", {D, U}, {pair(A)}, kVariable},
    {0x18f, "CCTL", kOne, plain, "prefetch", {}, {pair(A)}, kVariable},
    {0x192, "MEMBAR", kOne, plain, "membar", {}, {}, kVariable},
    {0x1ab, "ERRBAR", kOnly<2, 4>, nothing, "", {}, {}},
    {0x1c6, "FENCE", kOnly<1>, nothing, "", {}, {}, kVariable},
    {0x1ae, "LDGSTS", kOnly<6, 7>, async_copy, "cp.async.shared.global", {}, {D, pair(A), Far64, P}, kVariable},
    {0x1af, "LDGDEPBAR", kOne, nothing, "", {}, {}},
    {0x160, "TEX", kOnly<7>, texture, "tex", {of(D, by_first_channels), of(R64, by_last_channels), U}, {four(A), four(R32), Handle}, kVariable},
    {0x163, "TLD4", kOnly<7>, texture, "tex", {of(D, by_first_channels), of(R64, by_last_channels), U}, {four(A), four(R32), Handle}, kVariable},
    {0x166, "TLD", kOnly<7>, texture, "tex", {of(D, by_first_channels), of(R64, by_last_channels), U}, {four(A), four(R32), Handle}, kVariable},
    {0x199, "SULD", kOnly<7>, load, ".global", {of(D, by_size), U}, {four(A), Handle}, kVariable},
    {0x19d, "SUST", kOnly<7>, store, ".global", {}, {four(A), Handle, of(R32, by_size)}, kVariable},

    // State that only a real exit releases, clusters, and other launches
    {0x1a7, "SYNCS", kOnly<2, 4>, plain, "mbarrier", {of(D, if_arriving), of(U, if_testing)}, {A, Near64, pair(R32)}, kVariable},
    {0x1b0, "ARRIVES", kOne, plain, "mbarrier", {}, {A, Near64}},
    {0x1b2, "SYNCS", kOnly<2>, plain, "mbarrier", {pair(uniform(D))}, {uniform(A), pair(uniform(R32))}, kVariable, true},
    {0x1b4, "UTMALDG", kOnly<1, 2>, plain, "cp.async.bulk", {}, {of(uniform(R32), always<8>), pair(uniform(A)), pair({File::uniform, 40}), uniform(R64)}, kVariable, true},
    {0x1b5, "UTMASTG", kOnly<1>, plain, "cp.async.bulk", {}, {of(uniform(R32), always<8>), pair(uniform(A)), pair({File::uniform, 40})}, kVariable, true},
    {0x1b6, "UTMAREDG", kOnly<1>, plain, "cp.async.bulk", {}, {of(uniform(R32), always<8>), pair(uniform(A)), pair({File::uniform, 40})}, kVariable, true},
    {0x1b7, "UTMACMDFLUSH", kOne, plain, "cp.async.bulk", {}, {}, kVariable, true},
    {0x1b9, "UTMACCTL", kOne, plain, "tensormap", {}, {pair(uniform(A))}, kVariable, true},
    {0x1ba, "UBLKCP", kOnly<1>, plain, "cp.async.bulk", {}, {pair(uniform(R32)), pair(uniform(A)), pair({File::uniform, 40}), uniform(R64)}, kVariable, true},
    {0x1bd, "STAS", kOnly<6>, plain, "mbarrier.cluster", {}, {pair(A), four(R32), Near64}, kVariable},
    {0x1c7, "UCGABAR", kOnly<4, 6>, plain, "barrier.cluster", {}, {}, false, true},
    {0x1c8, "USETMAXREG", kOne, plain, "alloca", {of(uniform(U), if_allocating)}, {}, kVariable, true},
    {0x1c9, "USETSHMSZ", kOne, plain, "setmaxnreg", {}, {}, kVariable, true},
    {0x02d, "PREEXIT", kOne, plain, "griddepcontrol", {}, {}},
    {0x02e, "ACQBULK", kOne, plain, "griddepcontrol", {}, {}},
    {0x1a5, "LDGMC", kOne, plain, "multimem", {of(D, by_size)}, {pair(A), Far64}, kVariable},

    // Control
    {0x118, "NOP", kOne, nothing, "", {}, {}},
    {0x11a, "DEPBAR", kOne, nothing, "", {}, {}},
    {0x11b, "ENDCOLLECTIVE", kOne, nothing, "", {}, {}},
    {0x11c, "B2R", kOnly<1>, plain, "cvt", {D, U}, {Result}, kVariable},
    {0x11d, "BAR", kOnly<1, 2, 4, 5>, barrier, "", {of(Result, if_reducing)}, {of(P, if_reducing), of(R32, if_form<1, 2, 4>)}},
    {0x141, "BSYNC", kOne, nothing, "", {}, {}},
    {0x142, "BREAK", kOne, nothing, "", {}, {P}},
    {0x143, "CALL", kOnly<1>, system_call, "", {}, {pair(A), P}},
    {0x144, "CALL", kOnly<1, 4>, call, "", {}, {P, of(A, if_target_in_registers)}},
    {0x145, "BSSY", kOne, convergence, "", {}, {}},
    {0x146, "YIELD", kOne, nothing, "", {}, {}},
    {0x147, "BRA", kOnly<2, 4>, branch, "", {}, {P, {File::uniform_predicate, 24, if_form<2>}, of(uniform(A), if_tests_mask)}},
    {0x148, "WARPSYNC", kOnly<1, 4>, warp_sync, "", {}, {P, of(A, if_mask_in_register)}},
    {0x149, "BRX", kOne, indirect_branch, "", {}, {P, pair(A)}},
    {0x14d, "EXIT", kOne, exit, "", {}, {P}},
    {0x14e, "LEPC", kOne, plain, kComputes, {pair(D)}, {}},
    {0x150, "RET", kOne, leave_routine, "", {}, {P, pair(A)}},
    {0x155, "BMOV", kOnly<1>, moves_convergence, "activemask", {D}, {}, kVariable},
    {0x156, "BMOV", kOnly<1>, moves_convergence, "prefetch", {}, {R32}, kVariable},
    {0x158, "BRXU", kOne, indirect_branch, "", {}, {P, pair(uniform(A))}},
    {0x15c, "BPT", kOne, trap, "", {}, {}},
    {0x15d, "NANOSLEEP", kSecond, plain, "nanosleep", {}, {B}},
});
// clang-format on

// 0x88 is the block's place in its cluster, which every shared address is made from.
constexpr std::array kSpecialRegisters = std::to_array<SpecialRegister>({
    {0x00, "%laneid"},
    {0x03, "%smid"},
    {0x21, "%tid.x"},
    {0x22, "%tid.y"},
    {0x23, "%tid.z"},
    {0x25, "%ctaid.x"},
    {0x26, "%ctaid.y"},
    {0x27, "%ctaid.z"},
    {0x2f, ""},
    {0x38, "%lanemask_eq"},
    {0x39, "%lanemask_lt"},
    {0x3a, "%lanemask_le"},
    {0x3b, "%lanemask_gt"},
    {0x3c, "%lanemask_ge"},
    {0x43, "%smid"},
    {0x50, "%clock"},
    {0x51, "%clock"},
    {0x52, "%clock"},
    {0x53, "%clock"},
    {0x88, "0"},
    {0xff, "0"},
});

// Those without a name give the windows of the address spaces, the stack, the parameters and memory's descriptor.
constexpr std::array kLaunchConstants = std::to_array<LaunchConstant>({
    {0x000, "%ntid.x"},
    {0x004, "%ntid.y"},
    {0x008, "%ntid.z"},
    {0x00c, "%nctaid.x"},
    {0x010, "%nctaid.y"},
    {0x014, "%nctaid.z"},
    {0x018, ""},
    {0x01c, ""},
    {0x020, ""},
    {0x024, ""},
    {0x028, ""},
    {0x02c, "%dynamic_smem_size"},
    {0x044, "%envreg1"},
    {0x048, "%envreg2"},
    {0x10c, "%nsmid"},
    {0x140, "%is_explicit_cluster"},
    {0x144, "%cluster_nctaid.x"},
    {0x148, "%cluster_nctaid.y"},
    {0x14c, "%cluster_nctaid.z"},
    {0x150, "%cluster_nctaid.x"},
    {0x154, "%cluster_nctaid.y"},
    {0x158, "%cluster_nctaid.z"},
    {0x15c, "%nclusterid.x"},
    {0x160, "%nclusterid.y"},
    {0x164, "%nclusterid.z"},
    {0x188, "%cluster_nctarank"},
    {0x198, ""},
    {0x19c, ""},
    {0x208, ""},
    {0x20c, ""},
});

#include "sass/sm_90_stubs.inc"

constexpr Architecture kHopper{
    .number = 90,
    .operations = kOperations,
    .special_registers = kSpecialRegisters,
    .launch_constants = kLaunchConstants,
    .parameters_offset = 0x210,
    .reserved_shared_bytes = 0x400,
    .longest_latency = 13,
    .templates = {.nop = {0x7918, 0},
                  .branch = {0x7947, 0x0380'0000},
                  .move_number = {0x7802, 0x0f00},
                  .move_from_uniform = {0x7c02, 0x0800'0f00},
                  .move_to_uniform = {0x72ca, 0x000e'0000},
                  .uniform_move = {0x7c82, 0x0800'0000},
                  .uniform_move_number = {0x7882, 0},
                  .uniform_increment = {0x1'0000'7890, 0x0fff'e03f},
                  .is_above_uniform = {0x7c0c, 0x0bf0'4070},
                  .leave_convergence = {0x7942, 0x0380'0000},
                  .warp_sync = {0x7948, 0x0380'0000},
                  .barrier = {0x7b1d, 0x0001'0000},
                  .commit_copies = {0x79af, 0}},
    .stubs = {kSliceStub, kFirstRunStub, kNextRunStub, kSliceRegisters, kLoopRegisters},
};

}  // namespace

const Architecture* architecture_of(std::uint32_t number) { return number == kHopper.number ? &kHopper : nullptr; }

}  // namespace elastic::sass
