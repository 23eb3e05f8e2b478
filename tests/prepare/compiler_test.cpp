#include "prepare/compiler.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <thread>

#include "image/cubin.h"
#include "support/cuda_libraries.h"
#include "support/text.h"
#include "tests/basics/scratch.h"

namespace elastic::testing {
namespace {

using image::ElfFile;
using prepare::Compiler;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// A kernel that reads %f1 and %f2, runs `body` and writes %f3.
std::string module_of(std::string_view body, std::string_view before = "", std::string_view target = "sm_90") {
  return concat(".version 8.0\n.target ", target, "\n.address_size 64\n", before, R"(
.visible .entry kernel(.param .u64 values) {
  .reg .f32 %f<4>;
  .reg .b64 %address;
  ld.param.u64 %address, [values];
  ld.global.v2.f32 {%f1, %f2}, [%address];
  )",
                body, R"(
  st.global.f32 [%address], %f3;
  ret;
}
)");
}

const std::string kMultiplyAdd = module_of("mul.f32 %f3, %f1, %f2; add.f32 %f3, %f3, %f1;");

std::string machine_code_in(const std::string& cubin) {
  return std::string(ElfFile::read(cubin)->section(".text.kernel"));
}

class Compiling : public ::testing::Test {
 protected:
  std::string compiled(const std::string& ptx, const std::vector<std::string>& options = {},
                       std::uint32_t architecture = 90) {
    const auto cubin = Compiler(settings).compile(ptx, options, architecture);
    EXPECT_TRUE(cubin) << error_of(cubin);
    return cubin ? cubin->bytes : "";
  }

  std::string refusal(const std::string& ptx, const std::vector<std::string>& options = {}) {
    return error_of(Compiler(settings).compile(ptx, options, 90));
  }

  std::string from_ptxas(const std::string& ptx, const std::string& option) {
    const std::string output = folder / "ptxas.cubin";
    const std::string input = folder.write("in.ptx", ptx);
    EXPECT_EQ(
        std::system(concat("'", ELASTIC_PTXAS, "' -arch=sm_90 ", option, " '", input, "' -o '", output, "'").c_str()),
        0);
    return contents_of(output);
  }

  ScratchFolder folder;
  Compiler::Settings settings{
      .cache_dir = folder / "cache", .cache_bytes = 1 << 20, .libraries = {{ELASTIC_NVJITLINK}}};
};

TEST_F(Compiling, TheCubinSaysHowManyRegistersItTakes) {
  std::string loads = ".reg .f32 %v<40>; mov.f32 %f3, %f1;";
  std::string sums;
  for (int i = 0; i < 40; ++i) {
    loads += concat("ld.volatile.global.f32 %v", i, ", [%address];");
    sums.insert(0, concat("add.f32 %f3, %f3, %v", i, ';'));
  }
  EXPECT_GT(image::most_registers_in(compiled(module_of(loads + sums))), 40U);
  EXPECT_EQ(image::most_registers_in(compiled(module_of(loads + sums), {"--maxrregcount=32"})), 32U);
  EXPECT_EQ(image::most_registers_in("no cubin"), 0U);
}

TEST_F(Compiling, FindsACompilerByItself) {
  settings.libraries.reset();
  EXPECT_THAT(*image::kernels_in(*ElfFile::read(compiled(kMultiplyAdd))), ElementsAre("kernel"));
}

TEST_F(Compiling, OptionsReachTheAssemblerAndTheCacheKey) {
  const std::string fused = machine_code_in(compiled(kMultiplyAdd));
  EXPECT_EQ(fused, machine_code_in(from_ptxas(kMultiplyAdd, "")));
  for (const char* option : {"--fmad=false", "--opt-level=0"}) {
    const std::string code = machine_code_in(compiled(kMultiplyAdd, {option}));
    EXPECT_NE(code, fused) << option;
    EXPECT_EQ(code, machine_code_in(from_ptxas(kMultiplyAdd, option))) << option;
  }
}

TEST_F(Compiling, GivesWholeProgramCode) {
  // A division calls a slow path, which relocatable code keeps as a function of its own.
  const std::string ptx = module_of("div.rn.f32 %f3, %f1, %f2;");
  const std::string cubin = compiled(ptx);
  EXPECT_EQ(ElfFile::read(cubin)->sections(".text.").size(), 1U);
  EXPECT_EQ(machine_code_in(cubin), machine_code_in(from_ptxas(ptx, "")));
  EXPECT_THAT(names_in("."), Not(::testing::Contains("-c")));
}

TEST_F(Compiling, LeavesOnlyTheDriversFunctionsUnresolved) {
  const auto calling = [](std::string_view name) {
    return module_of(concat("{ .param .b64 in; .param .b64 out; st.param.b64 [in], 8; call (out), ", name,
                            ", (in); ld.param.b64 %address, [out]; }"),
                     concat(".extern .func (.param .b64 out) ", name, "(.param .b64 in);"));
  };
  EXPECT_THAT(compiled(calling("malloc")), HasSubstr("malloc"));
  EXPECT_THAT(refusal(calling("missing")), HasSubstr("missing"));
}

TEST_F(Compiling, TargetsTheGpuWithTheSuffixOfThePtx) {
  const auto target_of = [&](std::string_view declared, std::uint32_t architecture) {
    const auto image = image::read_bytes(compiled(module_of("", "", declared), {}, architecture));
    return image ? std::pair(image->loaded.entries[0].architecture, image->loaded.entries[0].suffix)
                 : std::pair(0U, '?');
  };
  EXPECT_EQ(target_of("sm_90a", 90), std::pair(90U, 'a'));
  EXPECT_EQ(target_of("sm_75", 90), std::pair(90U, '\0'));
  EXPECT_EQ(target_of("sm_75", 86), std::pair(86U, '\0'));
}

TEST_F(Compiling, PtxOfALaterVersionCompilesIfItUsesNothingNew) {
  const auto from_the_future = [](std::string ptx) { return ptx.replace(ptx.find("8.0"), 3, "99.9"); };
  EXPECT_EQ(machine_code_in(compiled(from_the_future(kMultiplyAdd))), machine_code_in(compiled(kMultiplyAdd)));
  EXPECT_THAT(refusal(from_the_future(module_of("novel.f32 %f3;"))), HasSubstr("Unsupported .version 99.9"));
}

TEST_F(Compiling, AnErrorIsTheCompilersFirstAndIsNotPrinted) {
  ::testing::internal::CaptureStderr();
  const std::string error = refusal(module_of("mov.f32 %f3, %first; mov.f32 %f3, %second;"));
  const std::string option_error = refusal(kMultiplyAdd, {"--no-such-option"});
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(error, AllOf(HasSubstr("line 10"), Not(HasSubstr("%second")), Not(HasSubstr("\n"))));
  EXPECT_THAT(option_error, HasSubstr("no-such-option"));
}

TEST_F(Compiling, AHitDoesNotOpenTheCompiler) {
  if (!loaded_libraries("libnvJitLink").empty()) GTEST_SKIP() << "needs a process of its own, as under CTest";
  // The first library would refuse again if it were asked.
  settings.libraries = {folder.write("libnvJitLink.so.12", "not a library"), ELASTIC_NVJITLINK};
  EXPECT_EXIT(std::_Exit(compiled(kMultiplyAdd).empty() ? 1 : 0), ::testing::ExitedWithCode(0), "");
  EXPECT_THAT(machine_code_in(compiled(kMultiplyAdd)), Not(IsEmpty()));
  EXPECT_THAT(loaded_libraries("libnvJitLink"), IsEmpty());
}

TEST_F(Compiling, ADamagedEntryIsRebuilt) {
  const std::string cubin = compiled(kMultiplyAdd);
  auto names = names_in(settings.cache_dir);
  std::erase(names, "elastic.tally");
  ASSERT_EQ(names.size(), 1U);
  const std::string entry = settings.cache_dir + "/" + names[0];
  const std::string whole = contents_of(entry);
  ASSERT_EQ(::truncate(entry.c_str(), 100), 0);
  EXPECT_EQ(compiled(kMultiplyAdd), cubin);
  EXPECT_EQ(contents_of(entry), whole);
}

TEST_F(Compiling, AnotherCompilerDoesNotGetTheEntriesOfTheLast) {
  const std::string link = folder / "libnvJitLink.so";
  ASSERT_EQ(::symlink(ELASTIC_NVJITLINK, link.c_str()), 0);
  compiled(kMultiplyAdd);
  settings.libraries = {link};
  EXPECT_EQ(refusal(kMultiplyAdd), "(no error)");
  ASSERT_EQ(::unlink(link.c_str()), 0);
  folder.write("libnvJitLink.so", "another");
  EXPECT_THAT(refusal(kMultiplyAdd), HasSubstr("cannot open nvJitLink"));
}

TEST_F(Compiling, GoesThroughTheLibrariesInOrder) {
  settings.libraries = {folder / "missing.so", "libm.so.6", ELASTIC_NVJITLINK};
  Compiler compiler(settings);
  EXPECT_EQ(compiler.compile(kMultiplyAdd, {}, 90)->compiler, 2U);
  EXPECT_THAT(error_of(compiler.compile(module_of("nonsense;"), {}, 90)), HasSubstr("line 10"));
  EXPECT_EQ(error_of(compiler.compile(kMultiplyAdd, {}, 90, 3)), "no other nvJitLink library was found");
}

TEST_F(Compiling, SaysWhyThereIsNoCompiler) {
  settings.driver_version = 11080;
  EXPECT_THAT(refusal(kMultiplyAdd), HasSubstr("is too new for a CUDA 11 driver"));
  settings.libraries->clear();
  EXPECT_THAT(refusal(kMultiplyAdd), HasSubstr("nvJitLink was not found"));
}

TEST_F(Compiling, ThreadsShareOneCompilerEvenWithoutACache) {
  settings.cache_dir = "";
  Compiler compiler(settings);
  std::array<Result<Compiler::Cubin>, 4> cubins;
  {
    std::vector<std::jthread> threads;
    threads.reserve(cubins.size());
    for (auto& cubin : cubins) threads.emplace_back([&] { cubin = compiler.compile(kMultiplyAdd, {}, 90); });
  }
  for (const auto& cubin : cubins) {
    ASSERT_TRUE(cubin) << error_of(cubin);
    EXPECT_EQ(machine_code_in(cubin->bytes), machine_code_in(cubins[0]->bytes));
  }
  EXPECT_THAT(names_in(folder.path()), IsEmpty());
}

}  // namespace
}  // namespace elastic::testing
