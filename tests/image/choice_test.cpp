#include <gmock/gmock.h>

#include "image/assembler_options.h"
#include "image/link_groups.h"
#include "image/ptx_text.h"
#include "support/user_text.h"
#include "tests/image/fixtures.h"

namespace elastic::testing {
namespace {

using image::Image;
using image::options_that_matter;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::string_view kHeader = ".version 8.0 .target ";

/// From names as nvcc has them: "sm_80 compute_80" is machine code and PTX.
image::Unit unit_of(std::string_view targets, const std::vector<std::string>& kernels = {}) {
  image::Unit unit;
  for (const std::string_view name : split(targets, " ")) {
    const image::Target target = *image::target_named(name);
    unit.entries.push_back({.is_ptx = name.starts_with("compute"),
                            .architecture = target.architecture,
                            .suffix = target.suffix,
                            .payload = std::string(kHeader).append(name),
                            .kernels = kernels});
  }
  return unit;
}

std::string chosen(const Image& image, std::uint32_t architecture) {
  std::string names;
  for (const auto& source : sources_of(image, architecture)) names += source.text.substr(kHeader.size() - 1);
  return std::string(trimmed(names));
}

std::string chosen(std::string_view targets, std::uint32_t architecture) {
  return chosen(Image{unit_of(targets)}, architecture);
}

TEST(Choice, TakesOnlyThePtxOfTheBestMachineCode) {
  EXPECT_EQ(chosen("sm_80 compute_80 sm_86 compute_86 sm_89 compute_89", 87), "compute_86");
  EXPECT_EQ(chosen("sm_80 compute_80 compute_86", 86), "compute_80");
  EXPECT_EQ(chosen("sm_80 compute_80 sm_86", 89), "");
  EXPECT_EQ(chosen("sm_90 compute_80 compute_120", 90), "");
}

TEST(Choice, WithoutFittingMachineCodeTakesWhatTheDriverWouldCompile) {
  EXPECT_EQ(chosen("compute_75 sm_80 compute_80 compute_100", 90), "compute_80");
  EXPECT_EQ(chosen("sm_86 compute_75", 80), "compute_75");
  EXPECT_EQ(chosen("sm_100 compute_100", 90), "");
}

TEST(Choice, SuffixesNarrowWhereCodeRuns) {
  EXPECT_EQ(chosen("sm_90 compute_90 sm_90a compute_90a", 90), "compute_90a");
  EXPECT_EQ(chosen("compute_90 compute_90a", 100), "compute_90");
  EXPECT_EQ(chosen("sm_100a compute_100a sm_100f compute_100f sm_100 compute_100", 100), "compute_100a");
  EXPECT_EQ(chosen("sm_100a compute_100a sm_100f compute_100f sm_100 compute_100", 103), "compute_100f");
  EXPECT_EQ(chosen("sm_100f compute_100f", 120), "");
}

TEST(Choice, FollowsTheDriverWhenItIsToldToIgnoreMachineCode) {
  ScratchEnvironment variables;
  variables.set("CUDA_FORCE_PTX_JIT", "1");
  EXPECT_EQ(chosen("sm_90 compute_80", 90), "compute_80");
  variables.set("CUDA_FORCE_PTX_JIT", "0");
  EXPECT_EQ(chosen("sm_90 compute_80", 90), "");
}

TEST(Choice, LinkedUnitsFollowTheTargetOfTheLink) {
  const Image image{unit_of("sm_80"), {unit_of("sm_80 compute_80 sm_86 compute_86"), unit_of("sm_80 compute_90")}};
  EXPECT_EQ(chosen(image, 86), "compute_80");
  EXPECT_EQ(chosen(image, 90), "compute_86 compute_90");
}

TEST(Choice, LinkTimeOptimisationClosesTheImage) {
  Image image{unit_of("sm_90"), {unit_of("compute_90"), unit_of("sm_90 compute_90")}};
  EXPECT_EQ(chosen(image, 90), "compute_90 compute_90");
  image.linked[0].has_lto = true;
  EXPECT_EQ(chosen(image, 90), "");
}

TEST(LinkGroups, EachLinkGetsItsOwnUnitsAndThoseWithoutKernels) {
  std::vector<Image> images = {{unit_of("sm_90", {"a"})}, {unit_of("sm_90", {"b"})}, {unit_of("sm_90", {"closed"})}};
  attach_relocatable_units(images, {unit_of("compute_75", {"a"}), unit_of("compute_80", {"b"}), unit_of("compute_86")});
  EXPECT_EQ(chosen(images[0], 90), "compute_75 compute_86");
  EXPECT_EQ(chosen(images[1], 90), "compute_80 compute_86");
  EXPECT_EQ(chosen(images[2], 90), "");
}

TEST(LinkGroups, UnitsThatTheDriverLinksStayTogether) {
  std::vector<Image> images = {{}};
  attach_relocatable_units(images, {unit_of("compute_80"), unit_of("compute_86")});
  EXPECT_EQ(chosen(images.back(), 90), "compute_80 compute_86");
}

TEST(AssemblerOptions, KeepWhatChangesResultsInEverySpelling) {
  for (const char* recorded : {" --fmad false ", "-fmad=false", "-fmad true --fmad=false", "-v -fmad false -O"}) {
    EXPECT_THAT(options_that_matter(recorded), ElementsAre("--fmad=false")) << recorded;
  }
  EXPECT_THAT(options_that_matter("-O1 -dlcm=cg -maxrregcount=40 -Ofc max"),
              ElementsAre("--opt-level=1", "--Ofast-compile=max", "--def-load-cache=cg", "--maxrregcount=40"));
  EXPECT_THAT(options_that_matter("--compile-only -lineinfo -arch sm_90 -o out -optf file -Werror"), IsEmpty());
}

TEST(AssemblerOptions, DebugCodeStaysUnoptimised) {
  EXPECT_THAT(options_that_matter("-O3 -g --dont-merge-basicblocks --return-at-end"), ElementsAre("--opt-level=0"));
}

TEST(AssemblerOptions, LinkedUnitsShareARegisterLimitOnlyIfAllHadIt) {
  Image image{unit_of("sm_90"), {unit_of("compute_90"), unit_of("compute_90")}};
  image.linked[0].entries[0].options = "-maxrregcount=32";
  EXPECT_THAT(sources_of(image, 90).at(0).options, IsEmpty());
  image.linked[1].entries[0].options = "-maxrregcount=32";
  EXPECT_THAT(sources_of(image, 90).at(0).options, ElementsAre("--maxrregcount=32"));
}

}  // namespace
}  // namespace elastic::testing
