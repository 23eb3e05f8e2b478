// None of these would end, or fit in memory, if the work grew faster than the text.

#include <pthread.h>

#include <cmath>
#include <random>

#include "predict/inputs.h"
#include "tests/predict/subjects.h"

namespace elastic::predict::test {
namespace {

void expect_finite(const Features& features) {
  for (const auto& [name, number] : named(features)) EXPECT_TRUE(std::isfinite(number) && number >= 0) << name;
  const Device device = made_up_device();
  for (const float input : kernel_inputs(features, *device.gpu, device.host)) EXPECT_TRUE(std::isfinite(input));
  for (const float input : pair_inputs(features, features, *device.gpu)) EXPECT_TRUE(std::isfinite(input));
}

/// Each loop makes 100 trips, of which five are followed.
std::string nest_around(std::string_view body, int loops) {
  std::string code(body);
  for (int loop = 0; loop < loops; ++loop) {
    const std::string counter = concat('c', loop);
    code = concat(".reg .b32 ", counter, "; mov.u32 ", counter, ", 0; l", loop, ':', code, "add.s32 ", counter, ", ",
                  counter, ", 1; setp.lt.s32 %p1, ", counter, ", 100; @%p1 bra l", loop, ';');
  }
  return code;
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(OddPtx, AnEmptyKernel) {
  const ptx::Module module = ptx::test::module_of(".entry k() {}");
  const Features features = *FeatureFinder(module).features_of("k", {});
  EXPECT_EQ(features.executed.total(), 0);
  expect_finite(features);
}

TEST(OddPtx, ALoopWithNoWayOut) { EXPECT_EQ(features_of(concat("again:", kMark, "bra again;")).assumed_loops, 1); }

TEST(OddPtx, AVeryDeepNest) {
  std::string code;
  for (int depth = 0; depth < 2000; ++depth)
    code += concat(".reg .b32 c", depth, "; mov.u32 c", depth, ", 0; l", depth, ':');
  code += kMark;
  for (int depth = 2000; depth-- > 0;) {
    code += concat("add.s32 c", depth, ", c", depth, ", 1; setp.lt.s32 %p1, c", depth, ", %n; @%p1 bra l", depth, ';');
  }
  const Features features = features_of(code, launch_with(2'000'000'000));
  EXPECT_TRUE(features.is_rough);
  EXPECT_GT(marks_per_thread(features), 1e6);
  expect_finite(features);
}

TEST(OddPtx, CallsThatMultiply) {
  std::string items = ".func f0() { .reg .f32 %f1; add.f32 %f1, %f1, %f1; ret; }";
  for (int level = 1; level <= 12; ++level) {
    items += concat(".func f", level, "() {");
    for (int call = 0; call < 10; ++call) items += concat("call f", level - 1, ';');
    items += "ret; }";
  }
  EXPECT_EQ(marks_per_thread(features_of("call f12;", launch_with(0), items)), 1e12);
}

TEST(OddPtx, RecursionCountsOnce) {
  constexpr std::string_view kItems = ".func f() { .reg .f32 %f1; add.f32 %f1, %f1, %f1; call f; ret; }";
  EXPECT_EQ(marks_per_thread(features_of("call f;", launch_with(0), kItems)), 1);
}

TEST(OddPtx, AHugeKernelIsStillCounted) {
  std::string code;
  for (int step = 0; step < 300'000; ++step) code += kMark;
  const Features features = features_of(code);
  EXPECT_TRUE(features.is_rough);
  EXPECT_EQ(marks_per_thread(features), 300'000);
}

TEST(OddPtx, CostlyStepsEndTheEvaluationSooner) {
  const auto is_rough = [](std::string_view body) { return features_of(nest_around(body, 4)).is_rough; };
  EXPECT_FALSE(is_rough(repeated(kMark, 200)));
  EXPECT_TRUE(is_rough(repeated("div.s32 %r1, %i, 3;", 200)));
  EXPECT_TRUE(is_rough(repeated("ld.global.u32 %r1, [%ptr];", 200)));
  EXPECT_TRUE(is_rough(repeated(concat("mov.b32 {", repeated("%r1, ", 400), "%r1}, 0;"), 4)));
  EXPECT_TRUE(is_rough(concat("add.s32 ", repeated("%t, ", 20'000), "%t;")));
  EXPECT_TRUE(is_rough(concat("mov.u64 %rd1, ", repeated("long_name", 20'000), ';')));
  EXPECT_TRUE(is_rough(concat("table: .branchtargets ", repeated("next, ", 2000), "next; brx.idx %t, table; next:")));
}

TEST(OddPtx, NestsInNestedCallsFitASmallStack) {
  static std::string items;
  items = ".func f0() { ret; }";
  for (int level = 1; level <= 15; ++level) {
    items +=
        concat(".func f", level, "() { .reg .pred %p1;", nest_around(concat("call f", level - 1, ';'), 8), "ret; }");
  }
  const auto find = [](void*) -> void* {
    expect_finite(features_of("call f15;", launch_with(0), items));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, find, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(OddPtx, AnIndexThatIsShiftedAway) {
  expect_finite(features_of(load_word("%i") +
                            "shr.u32 %r1, %r8, 40; mad.wide.u32 %rd1, %r1, 64, %ptr; ld.global.u32 %r2, [%rd1];"));
}

TEST(OddPtx, ACopyOfNoSize) {
  expect_finite(features_of(load_word("%i") + R"(and.b32 %r1, %r8, 0; mad.wide.u32 %rd1, %r1, 4, %ptr;
                                                 cp.async.ca.shared.global [%r2], [%rd1], 0;)"));
}

TEST(OddPtx, RandomJumpsAndOperands) {
  const std::vector<std::string> opcodes = {"add.s32",
                                            "div.s64",
                                            "rem.u32",
                                            "shl.b64",
                                            "shr.s32",
                                            "bfe.u32",
                                            "bfi.b32",
                                            "mul.hi.s64",
                                            "mad.wide.s64",
                                            "selp.b32",
                                            "setp.lt.s32",
                                            "and.pred",
                                            "mov.b64",
                                            "cvt.u64.u8",
                                            "ld.param.u64",
                                            "st.param.b32",
                                            "ld.global.v4.b128",
                                            "st.shared.u32",
                                            "atom.add.u32",
                                            "call",
                                            "made.up",
                                            "bar.sync",
                                            "brx.idx",
                                            "cp.async.ca.shared.global",
                                            "trap",
                                            "tex.1d.v4.u32.s32",
                                            "sust.b.1d.b32.trap",
                                            "elect.sync",
                                            "shfl.sync.idx.b32",
                                            "wmma.load.a.sync.aligned.row.m8n8k4.b1",
                                            "wmma.store.d.sync.aligned.col.m32n8k16.f64",
                                            "cp.async.bulk.global.shared::cta.bulk_group"};
  const std::vector<std::string> operands = {"%r1",        "%r2",    "%i",        "%n",          "%p1",
                                             "!%p1",       "0",      "-1",        "%none",       "[%ptr+-8]",
                                             "[count+99]", "%tid.y", "{%r1, %i}", "[%ptr, {%i}]"};
  std::mt19937 random(1);
  for (int kernel = 0; kernel < 300; ++kernel) {
    std::string code;
    constexpr int kLines = 30;
    for (int line = 0; line < kLines; ++line) {
      code += concat('l', line, random() % 3 == 0 ? ": @%p1 " : ": ");
      if (random() % 5 == 0) {
        code += concat("bra l", random() % kLines, ';');
        continue;
      }
      code += opcodes[random() % opcodes.size()];
      for (std::size_t place = 0, count = random() % 6; place < count; ++place) {
        code += concat(place == 0 ? " " : ", ", operands[random() % operands.size()]);
      }
      code += ';';
    }
    SCOPED_TRACE(code);
    expect_finite(features_of(code, launch_with(random())));
  }
}

}  // namespace
}  // namespace elastic::predict::test
