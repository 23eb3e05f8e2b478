// How kernels are dealt to back ends. The second one here stands for any that reads something other than PTX.

#include "prepare/source.h"

#include <gmock/gmock.h>

#include "prepare/backends/list.h"
#include "tests/basics/scratch.h"

namespace elastic::prepare {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::VariantWith;

constexpr std::string_view kPtx = R"(.version 8.0
.target sm_90
.address_size 64
.entry both() { ret; }
.entry unknown() { frobnicate; ret; })";

/// Slices two kernels. Its cubin is a text that counts the builds.
class Slicer final : public Backend {
 public:
  Route route() const override { return Route::machine_code; }
  std::vector<std::string> kernels() const override { return {"both", "closed"}; }

  rewrite::Eligibility analyse(std::string_view kernel) override {
    if (kernel == "both" || kernel == "closed") return {.against_loop = Reason::clusters};
    return rewrite::refuse(Reason::may_wait);
  }

  Built build(std::string_view kernel, const rewrite::Variant& variant, Compiler& compiler, std::size_t) override {
    const std::string key = cache_key("slicer", {kernel});
    if (auto cached = compiler.cache().find(key)) return CompiledKernel{variant, {*std::move(cached)}};
    const std::string cubin = "build " + std::to_string(++builds_);
    compiler.cache().store(key, cubin);
    return CompiledKernel{variant, {cubin}};
  }

 private:
  int builds_ = 0;
};

std::vector<std::unique_ptr<Backend>> ptx_and_slicer() {
  std::vector<std::unique_ptr<Backend>> backends;
  backends.push_back(open_ptx(*image::read_bytes(kPtx), {90}));
  backends.push_back(std::make_unique<Slicer>());
  return backends;
}

class Backends : public ::testing::Test {
 protected:
  std::string slices_of(std::string_view kernel) {
    return std::get<CompiledKernel>(source_.build(kernel, {Mode::slice}, compiler_)).cubin.bytes;
  }

  testing::ScratchFolder folder_;
  Compiler compiler_{{.cache_dir = folder_ / "cache", .cache_bytes = 1 << 20, .libraries = {{ELASTIC_NVJITLINK}}}};
  Source source_{ptx_and_slicer()};
};

TEST_F(Backends, ListEachKernelOnce) { EXPECT_THAT(source_.kernels(), ElementsAre("both", "unknown", "closed")); }

TEST_F(Backends, TheFirstThatCanRewriteAKernelGetsIt) {
  EXPECT_TRUE(source_.analyse("both").allows(Mode::loop));
  EXPECT_TRUE(slices_of("both").starts_with("\177ELF"));
  EXPECT_EQ(source_.analyse("closed").against_loop, Reason::clusters);
  EXPECT_EQ(slices_of("closed"), "build 1");
}

TEST_F(Backends, AKernelThatNoneCanRewriteKeepsTheRefusalOfTheFirstThatHasIt) {
  EXPECT_EQ(source_.analyse("unknown").against_slice, Reason::unknown_instruction);
  EXPECT_EQ(source_.analyse("absent").against_slice, Reason::may_wait);
}

TEST_F(Backends, ALaterOneTakesOverAKernelThatCouldNotBeBuilt) {
  EXPECT_EQ(source_.analyse("both").route, Route::ptx);
  EXPECT_FALSE(source_.change_route("both", [](const rewrite::Eligibility& each) { return each.allows(Mode::loop); }));
  EXPECT_EQ(source_.change_route("both").value().route, Route::machine_code);
  EXPECT_EQ(slices_of("both"), "build 1");
  EXPECT_FALSE(source_.change_route("both"));
}

TEST_F(Backends, AreNotAskedForAVariantThatTheyRefuse) {
  EXPECT_THAT(source_.build("closed", {Mode::loop}, compiler_),
              VariantWith<Failure>(Field(&Failure::message, HasSubstr("no loop mode"))));
}

TEST_F(Backends, ShareTheCacheButNoEntry) {
  EXPECT_EQ(slices_of("closed"), "build 1");
  EXPECT_EQ(slices_of("closed"), "build 1");
  EXPECT_EQ(compiler_.cache().find(cache_key("slicer", {"closed"})), "build 1");
  EXPECT_EQ(compiler_.cache().find(cache_key("ptx", {"closed"})), std::nullopt);
}

}  // namespace
}  // namespace elastic::prepare
