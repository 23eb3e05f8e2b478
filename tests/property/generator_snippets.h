#pragma once

#include <array>
#include <string_view>

// The pieces of generated kernels. #0, #1 and #2 are blanks. %a, %b, %c, %q and %address are scratch, and may be
// renamed in each use of a piece; %p is the latest condition.
namespace elastic::property::snippets {

// %u is the same in a block and %w in a warp. %h only ever takes block-wide values, but threads take different ones.
inline constexpr std::string_view kValues = R"(.reg .b32 %u<2>, %w<2>, %v<2>, %h;
  mov.u32 %u0, #0; mov.u32 %v0, #1;
  .local .align 4 .u32 scratch[2];
  mad.lo.u32 %u1, %block, 2654435761, %blocks; shr.u32 %a, %u1, 13; xor.b32 %u1, %u1, %a; add.u32 %u0, %u0, %block;
  shr.u32 %w0, %thread, 5; add.u32 %w1, %w0, %u1; mad.lo.u32 %v1, %thread, 40503, %u1; mov.u32 %h, %u1;
  st.local.u32 [scratch], %u0; st.local.u32 [scratch+4], %u1;)";

// The sum depends on the order of a thread's records, and a thread that runs twice shows.
inline constexpr std::string_view kRecord =
    "ld.global.u32 %a, [%mine]; mad.lo.u32 %a, %a, 31, #0; add.u32 %a, %a, 1; st.global.u32 [%mine], %a;";

inline constexpr std::string_view kFoldValues =
    "mad.lo.u32 %v0, %v0, 3, %v1; mad.lo.u32 %v0, %v0, 3, %w0; mad.lo.u32 %v0, %v0, 3, %w1;\n"
    "  mad.lo.u32 %v0, %v0, 3, %u0; mad.lo.u32 %v0, %v0, 3, %u1; mad.lo.u32 %v0, %v0, 3, %h;";

// These change #0, using #1 and #2, and keep it as uniform as they are.
inline constexpr auto kArithmetic = std::to_array<std::string_view>({
    "mad.lo.u32 #0, #1, 1664525, #2;",
    "shr.u32 %a, #1, 3; xor.b32 #0, #2, %a;",
    "mul.hi.u32 %a, #1, 2654435761; sub.u32 #0, %a, #2;",
    "min.s32 %a, #1, #2; add.u32 #0, #0, %a;",
    "or.b32 %a, #1, 1; rem.u32 %a, #2, %a; add.u32 #0, #0, %a;",
    "setp.lt.u32 %q, #1, #2; selp.b32 #0, #1, 77, %q;",
    "and.b32 %a, #1, 4095; { .reg .f32 %f; cvt.rn.f32.u32 %f, %a; mul.rn.f32 %f, %f, 0f3FC00000;"
    " cvt.rzi.u32.f32 %a, %f; } add.u32 #0, #2, %a;",
    "mov.u32 %a, #1; { .reg .b32 %a; mov.u32 %a, %tid.x; add.u32 %v1, %v1, %a; } add.u32 #0, %a, #2;",
    "mov.u32 %a, %ctaid.y; mov.u32 %b, %nctaid.z; mad.lo.u32 #0, %a, #1, %b;",
    "mov.u32 %a, %dynamic_smem_size; mov.u32 %b, %ntid.y; mad.lo.u32 #0, %b, #1, %a;",
    "and.b32 %a, #1, 3; mov.u64 %address, factors; mad.wide.u32 %address, %a, 4, %address;"
    " ld.const.u32 %a, [%address]; mad.lo.u32 #0, %a, #2, 1;",
    "cvta.const.u64 %address, factors; ld.u32 %a, [%address+8]; add.u32 #0, %a, #1;",
    "ld.global.u32 %a, [lookup+4]; xor.b32 #0, %a, #1;",
    "and.b32 %a, #1, 3; ld.global.u64 %address, [lookup_pointer]; mad.wide.u32 %address, %a, 4, %address;"
    " ld.u32 %a, [%address]; add.u32 #0, %a, #2;",
});

inline constexpr std::string_view kRecurse =
    "and.b32 %a, #1, 3; { .param .b32 argument; .param .b32 result; st.param.b32 [argument], %a;"
    " call (result), descend, (argument); ld.param.b32 #0, [result]; }";

// These pass #1 through memory of the thread's own, so #0 may differ between threads even where it looks uniform.
inline constexpr auto kPrivateMemory = std::to_array<std::string_view>({
    "st.local.u32 [scratch+4], #1; ld.local.u32 #0, [scratch];",
    "st.local.u32 [scratch], #1; cvta.local.u64 %address, scratch; ld.u32 #0, [%address+4];",
    "atom.global.add.u32 #0, [%mine], #1;",
    "red.global.xor.b32 [%mine], #1; membar.gl;",
});

// Each word has one operation, which commutes.
inline constexpr auto kAtomics = std::to_array<std::string_view>({
    "red.global.add.u32 [%out], #0;",
    "atom.global.max.u32 %a, [%out+4], #0;",
    "atom.global.add.u32 %a, [totals], #0;",
    "cvta.global.u64 %address, totals; red.xor.b32 [%address+8], #0;",
});

// These set %p from constants alone. It differs between threads only through the way that each took.
inline constexpr auto kConditionsByControl = std::to_array<std::string_view>({
    "{ mov.u32 %a, 0; setp.lt.u32 %q, %thread, #0; @%q bra SKIP; mov.u32 %a, 1; SKIP: setp.eq.u32 %p, %a, 0; }",
    "mov.u32 %a, 0; setp.lt.u32 %q, %thread, #0; @%q mov.u32 %a, 1; setp.eq.u32 %p, %a, 1;",
    "{ mov.u32 %a, 0; COUNT: add.u32 %a, %a, #0; setp.lt.u32 %q, %a, %thread; @%q bra COUNT;"
    " setp.eq.u32 %p, %a, #0; }",
});

inline constexpr auto kBarriers = std::to_array<std::string_view>({
    "bar.sync 0;",
    "barrier.sync 1;",
    "and.b32 %a, #0, 1; setp.eq.u32 %q, %a, 0; bar.red.popc.u32 %a, 0, %q; add.u32 %u0, %u0, %a;",
    "and.b32 %a, #0, 31; setp.eq.u32 %q, %a, 0; bar.red.or.pred %q, 0, %q; @%q add.u32 %u1, %u1, 9;",
});

inline constexpr std::string_view kWriteTile =
    "mov.u32 %a, tile; mad.lo.u32 %a, %thread, 4, %a; st.shared.u32 [%a], #0;";

// No barrier follows: the next write has one before it.
inline constexpr std::string_view kReadTile =
    "bar.sync 0; rem.u32 %b, #1, %threads; mov.u32 %a, tile; mad.lo.u32 %a, %b, 4, %a; ld.shared.u32 #0, [%a];";

// A shuffle from a lane that has exited is undefined, so its result is dropped.
inline constexpr auto kWarpOperations = std::to_array<std::string_view>({
    "and.b32 %a, #0, 2; setp.eq.u32 %q, %a, 0; vote.sync.ballot.b32 %a, %q, 0xffffffff; add.u32 %w1, %w1, %a;",
    "and.b32 %a, #0, 15; setp.ne.u32 %q, %a, 0; vote.sync.all.pred %q, %q, 0xffffffff; @%q add.u32 %w0, %w0, 3;",
    "setp.lt.u32 %q, %thread, %threads; vote.sync.ballot.b32 %c, %q, 0xffffffff; mov.u32 %b, %laneid;"
    " xor.b32 %b, %b, #1; shfl.sync.bfly.b32 %a, #0, #1, 31, 0xffffffff; bfe.u32 %c, %c, %b, 1;"
    " setp.ne.u32 %q, %c, 0; @%q add.u32 %v0, %v0, %a;",
    "bar.warp.sync 0xffffffff;",
});

// The lanes for which %p holds go on to a vote among themselves.
inline constexpr std::string_view kChooseVoters =
    ".reg .b32 %#0; vote.sync.ballot.b32 %#0, %p, 0xffffffff; @!%p bra #0_END;";
inline constexpr std::string_view kVoteAmongChosen =
    "and.b32 %a, %v1, 1; setp.eq.u32 %q, %a, 0; vote.sync.ballot.b32 %b, %q, %#0; add.u32 %v0, %v0, %b; #0_END:";

inline constexpr std::string_view kWarpSum = "redux.sync.add.u32 %w1, #0, 0xffffffff;";

inline constexpr std::string_view kCallWithParameters = R"({ .param .b64 p0; .param .b32 p1, p2, result;
    st.param.b64 [p0], %out; st.param.b32 [p1], #1; st.param.b32 [p2], %v1;
    call (result), #0, (p0, p1, p2); ld.param.b32 #2, [result]; })";

inline constexpr std::string_view kCallWithRegisters = "call (#2), #0, (%out, #1, %v1);";

inline constexpr std::string_view kCalleeWithParameters =
    R"(.func (.param .b32 answer) #0(.param .b64 out, .param .b32 common, .param .b32 own) {
  .reg .b64 %out; .reg .b32 %common, %own;
  ld.param.b64 %out, [out]; ld.param.b32 %common, [common]; ld.param.b32 %own, [own];)";

inline constexpr std::string_view kCalleeWithRegisters =
    ".func (.reg .b32 %result) #0(.reg .b64 %out, .reg .b32 %common, .reg .b32 %own) {";

}  // namespace elastic::property::snippets
