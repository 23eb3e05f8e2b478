#include <gtest/gtest.h>

#include "support/text.h"
#include "tests/support/interpreter/test_kernel.h"

namespace elastic::interpreter {
namespace {

struct Example {
  const char* code;
  std::uint64_t result;
};

// `result` is the register that the examples leave theirs in.
void check(const char* result, const char* type, std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    TestKernel kernel("", concat(example.code, " st.global.", type, " [%out], ", result, ';'));
    const Outcome outcome = kernel.run({1}, {1});
    ASSERT_TRUE(outcome) << example.code << ": " << outcome.message;
    EXPECT_EQ(kernel.memory.read<std::uint64_t>(kernel.out), example.result) << example.code;
  }
}

TEST(Arithmetic, WordsWrapAndKeepTheirSign) {
  check("%a", "u32",
        {{"add.u32 %a, 0xffffffff, 2;", 1},
         {"sub.s32 %a, 1, 3;", 0xfffffffe},
         {"mul.hi.u32 %a, 0x80000000, 6;", 3},
         {"mul.hi.s32 %a, 0x80000000, 6;", 0xfffffffd},
         {"mad.lo.s32 %a, -2, 3, 10;", 4},
         {"div.s32 %a, -7, 2;", 0xfffffffd},
         {"rem.s32 %a, -7, 2;", 0xffffffff},
         {"div.u32 %a, -7, 2;", 0x7ffffffc},
         {"min.s32 %a, -1, 1;", 0xffffffff},
         {"min.u32 %a, -1, 1;", 1},
         {"abs.s32 %a, -5;", 5},
         {"mov.u16 %h, 0xffff; add.u16 %h, %h, 3; cvt.u32.u16 %a, %h;", 2},
         {"mov.u32 %b, 0x180; cvt.s32.s8 %a, %b;", 0xffffff80}});
}

TEST(Arithmetic, BitsShiftAndMove) {
  check("%a", "u32",
        {{"shl.b32 %a, 1, 32;", 0},
         {"shr.s32 %a, -8, 40;", 0xffffffff},
         {"shr.u32 %a, -8, 28;", 15},
         {"shf.l.wrap.b32 %a, 0x80000000, 1, 33;", 3},
         {"shf.r.clamp.b32 %a, 5, 9, 40;", 9},
         {"popc.b32 %a, 0xf0f1;", 9},
         {"clz.b32 %a, 0x10000;", 15},
         {"brev.b32 %a, 3;", 0xc0000000},
         {"bfind.u32 %a, 0x50;", 6},
         {"bfind.u32 %a, 0;", 0xffffffff},
         {"bfe.u32 %a, 0xabcd, 4, 8;", 0xbc},
         {"bfe.s32 %a, 0xabcd, 4, 8;", 0xffffffbc},
         {"bfi.b32 %a, 0x1ff, 0xa000b, 4, 8;", 0xa0ffb},
         {"prmt.b32 %a, 0x33221100, 0x77665584, 0xc150;", 0xff115500},
         {"lop3.b32 %a, 0xf0, 0xcc, 0xaa, 0x96;", 0x96}});
}

TEST(Arithmetic, DoubleWords) {
  check("%d", "u64",
        {{"mul.wide.s32 %d, -2, 0x40000001;", 0xffffffff7ffffffe},
         {"mad.wide.u32 %d, 0xffffffff, 2, 0x100000000;", 0x2fffffffe},
         {"mul.hi.u64 %d, -1, -1;", 0xfffffffffffffffe},
         {"mov.u32 %a, 1; mov.u32 %b, 2; mov.b64 %d, {%a, %b};", 0x200000001},
         {"mov.u64 %d, 0x500000006; mov.b64 {%a, %b}, %d; cvt.u64.u32 %d, %b;", 5},
         {"mov.u32 %a, -3; cvt.s64.s32 %d, %a;", 0xfffffffffffffffd}});
}

TEST(Arithmetic, Predicates) {
  check("%a", "u32",
        {{"setp.lt.s32 %p, -1, 0; selp.u32 %a, 1, 2, %p;", 1},
         {"setp.lt.u32 %p, -1, 0; selp.u32 %a, 1, 2, %p;", 2},
         {"setp.hs.u32 %p|%q, 4, 4; selp.u32 %a, 1, 2, %q;", 2},
         {"setp.eq.u32 %q, 1, 1; setp.eq.and.u32 %p, 3, 3, !%q; selp.u32 %a, 1, 2, %p;", 2},
         {"setp.eq.u32 %q, 1, 1; not.pred %p, %q; mov.u32 %a, 7; @%p mov.u32 %a, 8; @!%p add.u32 %a, %a, 2;", 9},
         {"setp.ne.f32 %p, 0f7FC00000, 1.0; selp.u32 %a, 1, 2, %p;", 2},
         {"setp.neu.f32 %p, 0f7FC00000, 1.0; selp.u32 %a, 1, 2, %p;", 1}});
}

TEST(Arithmetic, Floats) {
  check("%a", "u32",
        {{"fma.rn.f32 %a, 1.5, 0f40000000, -1.0;", 0x40000000},
         {"cvt.rn.f32.s32 %a, -2;", 0xc0000000},
         {"div.rn.f64 %d, 5.0, 2.0; cvt.rni.s32.f64 %a, %d;", 2},
         {"cvt.rzi.u32.f32 %a, -3.5;", 0},
         {"cvt.rmi.s32.f32 %a, -3.5;", 0xfffffffc}});
}

TEST(Arithmetic, AtomicsReturnTheOldValue) {
  check("%a", "u32",
        {{"st.u32 [%out], 5; atom.add.u32 %a, [%out], 2;", 5},
         {"st.u32 [%out], 5; atom.cas.b32 %b, [%out], 5, 9; atom.cas.b32 %b, [%out], 5, 1; ld.u32 %a, [%out];", 9},
         {"st.u32 [%out], 5; red.inc.u32 [%out], 5; red.dec.u32 [%out], 8; ld.u32 %a, [%out];", 8},
         {"st.u32 [%out], 5; red.min.s32 [%out], -1; atom.exch.b32 %a, [%out], 0;", 0xffffffff}});
}

}  // namespace
}  // namespace elastic::interpreter
