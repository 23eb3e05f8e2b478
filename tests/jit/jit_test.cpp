#include "image/jit.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "image/cubin.h"
#include "prepare/jit_link.h"
#include "prepare/recipes.h"

namespace elastic::image {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using Words = std::vector<const char*>;

const std::string kPtx = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry kernel() { ret; }\n";

const std::string& cubin() {
  static const std::string bytes = *prepare::JitLink::open(ELASTIC_NVJITLINK)->compile(kPtx, {}, "sm_90");
  return bytes;
}

std::vector<std::string> from_nvrtc(const Words& options) { return source_of_nvrtc(kPtx, options, "").options; }

TEST(Nvrtc, OptionsForTheAssemblerAreKeptInEverySpelling) {
  EXPECT_THAT(from_nvrtc({"-arch=sm_90", "--fmad=false"}), ElementsAre("--fmad=false"));
  EXPECT_THAT(from_nvrtc({"-Xptxas", "-O1", "-DO=2"}), ElementsAre("--opt-level=1"));
  EXPECT_THAT(from_nvrtc({"--ptxas-options=-v,-O0"}), ElementsAre("--opt-level=0"));
  EXPECT_THAT(from_nvrtc({"-Ofc=max"}), ElementsAre("--Ofast-compile=max"));
  EXPECT_THAT(from_nvrtc({"--device-debug", "--dopt=on", "-D", "fmad=false"}), IsEmpty());
}

TEST(JitOptions, ReachPtxAndCloseWhatMayNotBePtx) {
  const JitOptions options = options_of_nvjitlink(Words{"-arch=sm_90", "-Xptxas=--fmad=false"});
  const auto sources = ptx_for(assembled_with(*read_bytes(kPtx), options), 90);
  ASSERT_THAT(*sources, SizeIs(1));
  EXPECT_THAT(sources->front().options, ElementsAre("--fmad=false"));

  const Image assembled = *prepare::image_of(cubin(), prepare::recipe_of({{kPtx}}));
  EXPECT_THAT(*ptx_for(assembled_with(assembled, "-arch=sm_90"), 90), SizeIs(1));
  EXPECT_THAT(*ptx_for(assembled_with(assembled, options), 90), IsEmpty());
  EXPECT_THAT(*ptx_for(assembled_with(*read_bytes(kPtx), options_of_nvjitlink(Words{"-lto"})), 90), IsEmpty());
}

TEST(Link, AClosedInputIsLeftOutUnlessItMayOverride) {
  const Image weak = *read_bytes(kPtx + ".weak .func hook() { ret; }");
  EXPECT_THAT(sources_of_link({*read_bytes(kPtx), Image{}}, cubin()), SizeIs(1));
  EXPECT_THAT(sources_of_link({weak}, cubin()), SizeIs(1));
  EXPECT_THAT(sources_of_link({weak, Image{}}, cubin()), IsEmpty());
}

TEST(Recipes, GiveBackEachSourceWithItsOptions) {
  const prepare::Recipe recipe = prepare::recipe_of({{kPtx, {"--fmad=false", "--opt-level=1"}}, {kPtx + "\n"}});
  const auto sources = ptx_for(*prepare::image_of(cubin(), recipe), 90);
  ASSERT_THAT(*sources, SizeIs(2));
  EXPECT_THAT(sources->front().options, ElementsAre("--fmad=false", "--opt-level=1"));
  EXPECT_EQ(sources->back().text, kPtx + "\n");
  EXPECT_THAT(sources->back().options, IsEmpty());
}

TEST(Recipes, ACubinIsKnownByItsOwnBytesOnly) {
  std::string changed = cubin();
  ++changed[changed.find("kernel")];
  ASSERT_TRUE(prepare::key_of_cubin(cubin()));
  EXPECT_EQ(prepare::key_of_cubin(cubin() + "whatever follows"), prepare::key_of_cubin(cubin()));
  EXPECT_NE(prepare::key_of_cubin(changed), prepare::key_of_cubin(cubin()));
  EXPECT_FALSE(prepare::key_of_cubin(kPtx));
  EXPECT_FALSE(prepare::key_of_cubin(cubin().substr(0, 100)));
}

TEST(Cubin, HasTheSymbolsOfItsConstantsAndNoOthers) {
  const auto bytes =
      prepare::JitLink::open(ELASTIC_NVJITLINK)->compile(kPtx + ".visible .const .u32 scale;", {}, "sm_90");
  EXPECT_TRUE(has_symbol(*bytes, "scale"));
  EXPECT_FALSE(has_symbol(*bytes, "scal"));
  EXPECT_FALSE(has_symbol(cubin(), "scale"));
}

TEST(Recipes, TheOldestMakeRoom) {
  prepare::Recipes recipes(10);
  for (const char* key : {"a", "b", "c"}) recipes.add(key, "1234");
  recipes.add("large", "12345678901");
  EXPECT_FALSE(recipes.find("a"));
  EXPECT_EQ(recipes.find("b"), "1234");
  EXPECT_EQ(recipes.find("c"), "1234");
  EXPECT_FALSE(recipes.find("large"));
}

}  // namespace
}  // namespace elastic::image
