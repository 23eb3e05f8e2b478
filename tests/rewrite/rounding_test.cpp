// The interpreter fuses nothing, so these look at compiled code.

#include <gmock/gmock.h>

#include "image/arithmetic.h"
#include "prepare/backends/ptx.h"
#include "prepare/source.h"
#include "tests/rewrite/subject.h"

namespace elastic::prepare {
namespace {

using image::Operation;
using image::Precision;

constexpr std::uint32_t kArchitecture = 90;
constexpr rewrite::Variant kVariants[] = {
    {.mode = Mode::slice}, {.mode = Mode::loop}, {.mode = Mode::loop, .resized_blocks = true}};

image::Image image_in(const char* path) { return image::read_file_contents(rewrite::contents_of(path))->front(); }

image::Arithmetic arithmetic_of(std::string_view cubin, std::string_view kernel) {
  return image::arithmetic_in(*image::ElfFile::read(cubin), {&kernel, 1});
}

image::Arithmetic arithmetic_of(const Built& built, std::string_view kernel) {
  if (const auto* form = std::get_if<CompiledKernel>(&built)) return arithmetic_of(form->cubin.bytes, kernel);
  ADD_FAILURE() << kernel << ": " << std::get<Failure>(built).message;
  return {};
}

const auto kRefusedForRounding = ::testing::VariantWith<Failure>(::testing::Field(&Failure::reason, Reason::rounding));

/// The part of the sums that are fused, which unrolling does not change.
double fused_part(const image::Arithmetic& arithmetic) {
  const auto count = [&](Operation operation) {
    return static_cast<double>(arithmetic.count(Precision::single, operation) +
                               arithmetic.count(Precision::twice, operation));
  };
  return count(Operation::fused) / (count(Operation::fused) + count(Operation::add));
}

class Rounding : public ::testing::TestWithParam<const char*> {
 protected:
  Compiler compiler_{{.libraries = {{ELASTIC_NVJITLINK}}}};
  image::Image image_ = image_in(COMPILED_DIR "/rounding.fatbin");
  image::Arithmetic original_ = arithmetic_of(*image::cubin_for(image_, kArchitecture), GetParam());
};

TEST_P(Rounding, EveryFormFusesWhatTheOriginalDoes) {
  Source source(image_, {kArchitecture});
  for (const rewrite::Variant& variant : kVariants) {
    const Built form = source.build(GetParam(), variant, compiler_);
    EXPECT_EQ(fused_part(arithmetic_of(form, GetParam())), fused_part(original_));
  }
}

TEST_P(Rounding, TheAssemblerWouldChooseOtherwise) {
  const auto text = PtxBackend(image_, kArchitecture).rewrite(GetParam(), {.mode = Mode::loop});
  const auto cubin = compiler_.compile(text->ptx, text->options, kArchitecture);
  EXPECT_NE(fused_part(arithmetic_of(cubin->bytes, GetParam())), fused_part(original_));
}

TEST_P(Rounding, NoFormIsMadeIfAnotherAssemblerChoseOtherwise) {
  const image::Image unfused = image_in(COMPILED_DIR "/rounding.unfused.fatbin");
  for (image::Entry& entry : image_.loaded.entries) {
    if (entry.is_ptx) continue;
    entry = *image::machine_code_for(unfused.loaded, kArchitecture);
    entry.options.clear();
  }
  Source source(image_, {kArchitecture});
  for (const rewrite::Variant& variant : kVariants) {
    EXPECT_THAT(source.build(GetParam(), variant, compiler_), kRefusedForRounding);
  }
}

TEST(Doubts, AreSettledWhereTheLineTableLeavesThem) {
  Compiler compiler({.libraries = {{ELASTIC_NVJITLINK}}});
  const image::Image image = image_in(COMPILED_DIR "/rounding.fatbin");
  Source source(image, {kArchitecture});
  for (const auto& [kernel, fused, products] : {std::tuple("exact_product", 1U, 0U), {"many_doubts", 40U, 40U}}) {
    const image::Arithmetic arithmetic = arithmetic_of(source.build(kernel, {}, compiler), kernel);
    EXPECT_EQ(arithmetic.count(Precision::single, Operation::fused), fused) << kernel;
    EXPECT_EQ(arithmetic.count(Precision::single, Operation::multiply), products) << kernel;
  }
}

TEST(Doubts, ThatNeedATestEachAreSettledToo) {
  Compiler compiler({.libraries = {{ELASTIC_NVJITLINK}}});
  const image::Image image = image_in(COMPILED_DIR "/rounding.fatbin");
  const Built form = Source(image, {kArchitecture}).build("repeated_sums", {.mode = Mode::loop}, compiler);
  EXPECT_EQ(fused_part(arithmetic_of(form, "repeated_sums")),
            fused_part(arithmetic_of(*image::cubin_for(image, kArchitecture), "repeated_sums")));
}

TEST(Doubts, AWrongPinDoesNotPassForASlicesOwnProduct) {
  Compiler compiler({.libraries = {{ELASTIC_NVJITLINK}}});
  const image::Image image = image_in(COMPILED_DIR "/rounding.fatbin");
  Source source(image, {kArchitecture});
  for (const rewrite::Variant& variant : kVariants) {
    EXPECT_THAT(source.build("behind_exact_product", variant, compiler), kRefusedForRounding);
  }
}

TEST(Doubts, RelocatableCodeKeepsItsOwnChoiceBetweenTwoProducts) {
  Compiler compiler({.libraries = {{ELASTIC_NVJITLINK}}});
  const auto form_of = [&](const char* path) {
    const image::Image image = image_in(path);
    return arithmetic_of(Source(image, {kArchitecture}).build("two_products", {}, compiler), "two_products");
  };
  const image::Arithmetic whole = form_of(COMPILED_DIR "/rounding.fatbin");
  const image::Arithmetic relocatable = form_of(COMPILED_DIR "/rounding.relocatable.fatbin");
  EXPECT_EQ(whole, relocatable);
  EXPECT_FALSE(whole.is_identical_to(relocatable));
}

INSTANTIATE_TEST_SUITE_P(Compiled, Rounding, ::testing::Values("constants", "doubles"));

}  // namespace
}  // namespace elastic::prepare
