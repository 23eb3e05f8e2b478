// The cubins that the patcher writes. Only a GPU can tell whether they run: see tests/gpu/generated_test.cpp.

#include <gmock/gmock.h>

#include <random>

#include "device/launch_record.h"
#include "sass/parameters.h"
#include "sass/survey.h"
#include "tests/sass/exercise.h"
#include "tests/sass/subject.h"

namespace elastic::sass {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::UnorderedElementsAre;

class Patches : public ::testing::Test {
 protected:
  prepare::CompiledKernel build(std::string_view kernel, const rewrite::Variant& variant) {
    return std::get<prepare::CompiledKernel>(source_.build(kernel, variant, compiler_));
  }

  static Kernel kernel_in(const std::string& cubin, std::string_view name) { return *Cubin::read(cubin)->kernel(name); }

  const image::Image image_ = image_named("features");
  const std::string original_ = *image::cubin_for(image_, 90);
  const Decoder decoder_{*architecture_of(90)};
  prepare::Source source_ = source_of(image_, Route::machine_code, true);
  prepare::Compiler compiler_{{}};
};

TEST(Architectures, AreThoseWhoseCodeImagesKeep) {
  for (std::uint32_t number = 0; number < 200; ++number)
    EXPECT_EQ(architecture_of(number) != nullptr, image::is_patchable(number));
}

TEST_F(Patches, LeaveNoReadOfThePhysicalGridInTheBodyAndNoExitInALoops) {
  for (const std::string_view name : {"jumps", "has_no_parameters", "asserts"}) {
    const std::size_t size = kernel_in(original_, name).code.size();
    for (const Mode mode : {Mode::slice, Mode::loop}) {
      Kernel body = kernel_in(build(name, {mode}).cubin.bytes, name);
      body.code.resize(size);
      for (const Word word : body.code) {
        const Kind kind = decoder_.operation_of(word)->kind;
        const std::uint64_t offset = word[field::kConstantOffset];
        EXPECT_FALSE(kind == Kind::special && decoder_.special_register_of(word)->starts_with("%ctaid")) << name;
        EXPECT_FALSE(kind == Kind::constant && word[field::kConstantBank] == 0 && offset >= 12 && offset < 24) << name;
        EXPECT_FALSE(kind == Kind::exit && mode == Mode::loop) << name;
      }
    }
  }
}

TEST_F(Patches, HoldOnlyTheirKernelAndNameTheVariablesThatItUses) {
  const prepare::CompiledKernel form = build("uses_variables", {.copied_constants = true});
  const Result<Cubin> cubin = Cubin::read(form.cubin.bytes);
  EXPECT_THAT(cubin->kernels(), ElementsAre("uses_variables"));
  EXPECT_EQ(cubin->find_section(".nv.global"), 0U);
  const auto of = [](const char* name) { return Field(&prepare::CompiledKernel::Address::variable, name); };
  EXPECT_THAT(form.addresses, UnorderedElementsAre(of("counter"), of("large"), of("managed")));
  EXPECT_THAT(form.constants, ElementsAre("weights"));
  EXPECT_EQ(std::get<prepare::Failure>(source_.build("uses_variables", {}, compiler_)).reason,
            Reason::needs_copied_constants);
}

TEST_F(Patches, TakeTheRecordAfterAnyParameters) {
  for (const auto& [name, count, bytes] :
       {std::tuple("has_no_parameters", 0U, 0U), {"has_large_parameters", 2U, 4088U}}) {
    const Kernel kernel = kernel_in(build(name, {}).cubin.bytes, name);
    EXPECT_EQ(count_parameters(kernel), count + 1);
    EXPECT_EQ(kernel.launch_bank_bytes, 0x210 + bytes + sizeof(device::LaunchRecord));
    EXPECT_EQ(words_of(kernel.attributes, Name::large_parameter).size(), bytes == 0 ? 0U : 9U);
  }
}

// The fuzzer does the same at length.
TEST_F(Patches, AreRefusedOrWrittenForAnyDamage) {
  std::mt19937 random(1);
  int patches = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = original_;
    for (int change = 0; change <= round % 8; ++change) bytes[random() % bytes.size()] = static_cast<char>(random());
    if (round % 50 == 0) bytes.resize(random() % bytes.size());
    patches += patch_all_in(bytes);
  }
  EXPECT_GT(patches, 1500);
}

}  // namespace
}  // namespace elastic::sass
