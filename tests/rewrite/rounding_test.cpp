// The interpreter fuses nothing, so these look at compiled code.

#include <gmock/gmock.h>

#include "image/arithmetic.h"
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
  Source source(image_, kArchitecture);
  for (const rewrite::Variant& variant : kVariants) {
    const auto form = source.compile(GetParam(), variant, compiler_);
    ASSERT_TRUE(form) << form.error().message;
    EXPECT_EQ(fused_part(arithmetic_of(form->cubin.bytes, GetParam())), fused_part(original_));
  }
}

TEST_P(Rounding, TheAssemblerWouldChooseOtherwise) {
  const auto text = Source(image_, kArchitecture).rewrite(GetParam(), {.mode = Mode::loop});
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
  Source source(image_, kArchitecture);
  for (const rewrite::Variant& variant : kVariants) {
    const auto form = source.compile(GetParam(), variant, compiler_);
    ASSERT_FALSE(form);
    EXPECT_EQ(form.error().message, message_of(Reason::rounding));
  }
}

TEST(Doubts, AreSettledWhereTheLineTableLeavesThem) {
  Compiler compiler({.libraries = {{ELASTIC_NVJITLINK}}});
  Source source(image_in(COMPILED_DIR "/rounding.fatbin"), kArchitecture);
  for (const auto& [kernel, fused, products] : {std::tuple("exact_product", 1U, 0U), {"many_doubts", 20U, 20U}}) {
    const auto form = source.compile(kernel, {}, compiler);
    ASSERT_TRUE(form) << kernel << ": " << form.error().message;
    const image::Arithmetic arithmetic = arithmetic_of(form->cubin.bytes, kernel);
    EXPECT_EQ(arithmetic.count(Precision::single, Operation::fused), fused) << kernel;
    EXPECT_EQ(arithmetic.count(Precision::single, Operation::multiply), products) << kernel;
  }
}

TEST(Doubts, AWrongPinDoesNotPassForASlicesOwnProduct) {
  Compiler compiler({.libraries = {{ELASTIC_NVJITLINK}}});
  Source source(image_in(COMPILED_DIR "/rounding.fatbin"), kArchitecture);
  for (const rewrite::Variant& variant : kVariants) {
    const auto form = source.compile("behind_exact_product", variant, compiler);
    ASSERT_FALSE(form);
    EXPECT_EQ(form.error().message, message_of(Reason::rounding));
  }
}

TEST(Doubts, RelocatableCodeKeepsItsOwnChoiceBetweenTwoProducts) {
  Compiler compiler({.libraries = {{ELASTIC_NVJITLINK}}});
  const auto form_of = [&](const char* path) {
    const auto form = Source(image_in(path), kArchitecture).compile("two_products", {}, compiler);
    EXPECT_TRUE(form) << form.error().message;
    return form ? arithmetic_of(form->cubin.bytes, "two_products") : image::Arithmetic();
  };
  const image::Arithmetic whole = form_of(COMPILED_DIR "/rounding.fatbin");
  const image::Arithmetic relocatable = form_of(COMPILED_DIR "/rounding.relocatable.fatbin");
  EXPECT_EQ(whole, relocatable);
  EXPECT_FALSE(whole.is_identical_to(relocatable));
}

INSTANTIATE_TEST_SUITE_P(Compiled, Rounding, ::testing::Values("constants", "doubles"));

}  // namespace
}  // namespace elastic::prepare
