// What the two back ends make of the same kernels.

#include <gmock/gmock.h>

#include "tests/sass/subject.h"

namespace elastic::sass {
namespace {

class BothRoutes : public ::testing::TestWithParam<Route> {};

TEST_P(BothRoutes, LoopTheKernelsThatOnlyLookAsIfTheyWaited) {
  const image::Image image = image_named("refusals");
  prepare::Source source = source_of(image, GetParam());
  ASSERT_EQ(kernels_in(image).size(), 7U);
  for (const std::string& kernel : kernels_in(image)) {
    const rewrite::Eligibility eligibility = source.analyse(kernel);
    EXPECT_EQ(explain(eligibility), "") << kernel;
    EXPECT_EQ(eligibility.assumes_flat_grid, kernel.starts_with("converge_own")) << kernel;
  }
}

TEST_P(BothRoutes, RefuseTheirNearMisses) {
  const image::Image image = image_named("near_misses");
  prepare::Source source = source_of(image, GetParam());
  for (const std::string& kernel : kernels_in(image)) {
    const Reason expected = kernel.starts_with("waits")      ? Reason::may_wait
                            : kernel.starts_with("diverges") ? Reason::divergent_exit
                                                             : Reason::none;
    EXPECT_EQ(message_of(source.analyse(kernel).against_loop), message_of(expected)) << kernel;
  }
}

INSTANTIATE_TEST_SUITE_P(, BothRoutes, ::testing::Values(Route::ptx, Route::machine_code),
                         [](const auto& each) { return std::string(name_of(each.param)); });

TEST(MachineCode, ShowsEachWaitThatThePtxDoesAndNoOther) {
  int waits = 0;
  for (const char* name : {"hazards", "defaults"}) {
    const image::Image image = image_named(name);
    prepare::Source by_ptx = source_of(image, Route::ptx);
    prepare::Source patched = source_of(image, Route::machine_code);
    for (const std::string& kernel : kernels_in(image)) {
      const bool may_wait = by_ptx.analyse(kernel).may_wait_for_others();
      EXPECT_EQ(patched.analyse(kernel).may_wait_for_others(), may_wait) << kernel;
      waits += may_wait ? 1 : 0;
    }
  }
  EXPECT_GE(waits, 4);
}

TEST(MachineCode, ShowsAWaitOnAPlainLoadWithNoBarrierAtAll) {
  const image::Image image = image_named("features");
  for (const Route route : {Route::machine_code, Route::ptx})
    EXPECT_EQ(source_of(image, route).analyse("polls_plainly").against_slice, Reason::may_wait);
}

TEST(MachineCode, MayCallTheDriverOnlyForAnAssertionThatNobodyReads) {
  const image::Image image = image_named("features");
  EXPECT_EQ(source_of(image, Route::machine_code).analyse("asserts").against_slice, Reason::asserts);
  prepare::Source of_library = source_of(image, Route::machine_code, true);
  EXPECT_TRUE(of_library.analyse("asserts").allows(Mode::loop));
  EXPECT_EQ(of_library.analyse("prints").against_slice, Reason::calls_driver);
  EXPECT_TRUE(of_library.analyse("prints").allows(Mode::partition));
}

}  // namespace
}  // namespace elastic::sass
