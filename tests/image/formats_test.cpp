#include <dlfcn.h>
#include <elf.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <array>

#include "image/elf_file.h"
#include "support/text.h"
#include "tests/image/fixtures.h"

// What nvcc's start-up code calls. The wrapper is the one that the runtime would hand to the driver.
namespace {
const void* registered_wrapper = nullptr;
}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const void* __cudaRegisterFatBinary(const void* wrapper) { return registered_wrapper = wrapper; }
extern "C" void __cudaRegisterFatBinaryEnd() {}
extern "C" void __cudaRegisterFunction() {}
extern "C" void __cudaUnregisterFatBinary() {}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#pragma GCC visibility pop

namespace elastic::testing {
namespace {

using image::Image;
using image::PtxSource;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

auto holds(const std::string& text) { return Field(&PtxSource::text, HasSubstr(text)); }
auto has_option(const std::string& option) { return Field(&PtxSource::options, ElementsAre(option)); }

/// The image outlives the library that it came from.
Result<Image> registered_image(const std::string& library) {
  void* handle = ::dlopen(fixture(library).c_str(), RTLD_LAZY);
  if (handle == nullptr) return Error{::dlerror()};
  auto image = image::read_memory(registered_wrapper);
  ::dlclose(handle);
  return image;
}

/// Executables also hold an image with no kernel, from the device link that nvcc always runs.
Result<Image> only_image_in(const std::string& path) {
  auto images = image::read_file(path);
  if (!images) return images.error();
  std::erase_if(*images, [](const Image& image) {
    return std::ranges::all_of(image.loaded.entries, [](const auto& e) { return !e.is_ptx && e.kernels.empty(); });
  });
  if (images->size() != 1) return Error{concat(images->size(), " images")};
  return images->front();
}

std::string machine_code_in(const std::string& cubin) {
  const std::string bytes = contents_of(cubin);
  return std::string(image::ElfFile::read(bytes)->section(".text.scale"));
}

std::string assembled(const PtxSource& source, const std::string& target) {
  const ScratchFolder folder;
  std::string command = concat("'", ELASTIC_PTXAS, "' -arch=", target, " '", folder.write("in.ptx", source.text), "'");
  for (const std::string& option : source.options) command += " " + option;
  if (std::system(concat(command, " -o '", folder / "out.cubin", "'").c_str()) != 0) return "";
  return machine_code_in(folder / "out.cubin");
}

TEST(Formats, EveryCompressionModeGivesThePtxOfTheMachineCode) {
  const auto plain = sources_of(only_image_in(fixture("none.fatbin")), 90);
  ASSERT_THAT(plain, ElementsAre(holds("7000900")));
  EXPECT_EQ(assembled(plain[0], "sm_90"), machine_code_in(fixture("scale.cubin")));
  for (const std::string mode : {"none", "default", "speed", "balance", "size"}) {
    const std::string path = fixture(mode + ".fatbin");
    for (const auto& image : {only_image_in(path), image::read_memory(contents_of(path).data())}) {
      EXPECT_THAT(sources_of(image, 90), ElementsAre(Field(&PtxSource::text, plain[0].text))) << mode;
    }
    EXPECT_THAT(only_image_in(path)->loaded.entries[0].kernels, ElementsAre("scale")) << mode;
  }
}

TEST(Formats, HostFilesAndTheirWrappersGiveEachGpuItsOwnPtx) {
  for (const auto& image : {only_image_in(fixture("scale.o")), only_image_in(fixture("scale")),
                            only_image_in(fixture("scale.so")), registered_image("scale.so")}) {
    EXPECT_THAT(sources_of(image, 70), IsEmpty());
    EXPECT_THAT(sources_of(image, 75), ElementsAre(AllOf(holds("7000750"), has_option("--fmad=false"))));
    EXPECT_THAT(sources_of(image, 86), IsEmpty());
    EXPECT_THAT(sources_of(image, 90), ElementsAre(AllOf(holds("7000900"), has_option("--fmad=false"))));
    EXPECT_THAT(sources_of(image, 120), ElementsAre(holds("7000900")));
  }
}

TEST(Formats, MemoryKeepsOnlyMachineCodeThatMayHavePtxBehindIt) {
  const auto image = registered_image("scale.so");
  ASSERT_TRUE(image) << error_of(image);
  ASSERT_EQ(image->loaded.entries.size(), 5U);
  for (const image::Entry& entry : image->loaded.entries) {
    const bool has_ptx = std::ranges::any_of(image->loaded.entries, [&](const image::Entry& other) {
      return other.is_ptx && other.architecture == entry.architecture;
    });
    EXPECT_EQ(entry.payload.empty(), !has_ptx);
    EXPECT_THAT(entry.kernels, IsEmpty());
  }
}

TEST(Formats, MachineCodeFromAnotherArchitecturesPtxIsClosed) {
  // The sm_80 code was made from compute_75 PTX. The sm_90 PTX is relabelled to look like its source.
  const std::string object = contents_of(fixture("scale.o"));
  std::string binary(image::ElfFile::read(object)->section(".nv_fatbin"));
  const std::string architecture_and_no_name("\x5A\0\0\0\0\0\0\0\0\0\0\0\x11", 13);
  for (std::size_t at = 0; (at = binary.find(architecture_and_no_name, at)) != std::string::npos; ++at) {
    if (binary[at - 28] == 1) binary[at] = 80;
  }
  const auto image = image::read_bytes(binary);
  ASSERT_THAT(image->loaded.entries, ::testing::Contains(Field(&image::Entry::architecture, 80)).Times(2));
  EXPECT_THAT(sources_of(image, 80), IsEmpty());
}

TEST(Formats, SeparatelyCompiledUnitsComeWithTheirLinkedImage) {
  for (const auto& image : {only_image_in(fixture("linked.so")), registered_image("linked.so")}) {
    const auto sources = sources_of(image, 90);
    EXPECT_THAT(sources, UnorderedElementsAre(holds(".entry caller"), holds(".visible .func")));
    EXPECT_THAT(sources, Each(has_option("--opt-level=0")));
  }
  EXPECT_THAT(sources_of(only_image_in(fixture("caller.o")), 90), ElementsAre(holds(".entry caller")));
}

TEST(Formats, SpecificMachineCodeDoesNotTakePlainPtx) {
  const auto image = only_image_in(fixture("specific.fatbin"));
  EXPECT_THAT(sources_of(image, 90), IsEmpty());
  EXPECT_THAT(sources_of(image, 100), ElementsAre(holds("7000900")));
}

TEST(Formats, OptionsThatOnlyTheMachineCodeRecordsAreKept) {
  if (contents_of(fixture("unfused.cubin")).find("-fmad") == std::string::npos) GTEST_SKIP() << "ptxas records none";
  const auto image = image::read_memory(contents_of(fixture("unfused.fatbin")).data());
  EXPECT_THAT(sources_of(image, 90), ElementsAre(has_option("--fmad=false")));
  EXPECT_THAT(sources_of(image, 100), ElementsAre(Field(&PtxSource::options, IsEmpty())));
}

TEST(Formats, ACubinIsClosedButListsItsKernels) {
  const auto image = only_image_in(fixture("scale.cubin"));
  EXPECT_THAT(sources_of(image, 90), IsEmpty());
  EXPECT_THAT(image->loaded.entries, ElementsAre(AllOf(Field(&image::Entry::architecture, 90),
                                                       Field(&image::Entry::kernels, ElementsAre("scale")))));
}

TEST(Formats, ACubinWithLineInformationGivesItsPtxBack) {
  const std::string path = fixture("lineinfo.cubin");
  for (const auto& image : {only_image_in(path), image::read_memory(contents_of(path).data())}) {
    const auto sources = sources_of(image, 90);
    ASSERT_THAT(sources, ElementsAre(holds("7000900")));
    EXPECT_EQ(assembled(sources[0], "sm_90a"), machine_code_in(path));
    EXPECT_EQ(image->loaded.entries[0].suffix, 'a');
    EXPECT_THAT(sources_of(image, 100), IsEmpty());
  }
}

TEST(Formats, IncompletePtxInACubinIsNotUsed) {
  const std::string cubin = contents_of(fixture("lineinfo.cubin"));
  for (const std::string& part : {std::string(".version"), std::string(".entry scale"), std::string("\0}\0", 3)}) {
    const std::size_t at = cubin.find(part, cubin.find(".version"));
    ASSERT_NE(at, std::string::npos);
    EXPECT_THAT(sources_of(image::read_bytes(patched(cubin, at + 1, ' ')), 90), IsEmpty()) << part;
  }
}

TEST(Formats, Cuda12CubinsKeepTheirTargetInOtherBits) {
  std::string cubin = patched(contents_of(fixture("scale.cubin")), EI_ABIVERSION, '\7');
  const auto image = image::read_bytes(patched(cubin, offsetof(Elf64_Ehdr, e_flags), 0x5A0D5A));
  ASSERT_TRUE(image) << error_of(image);
  EXPECT_EQ(image->loaded.entries[0].architecture, 90U);
  EXPECT_EQ(image->loaded.entries[0].suffix, 'a');
}

TEST(Formats, PtxTextIsReadHoweverItWasSaved) {
  const std::string text = "// .target sm_50\n/* a */.version 8.0\n.target texmode_unified, sm_90a\n.address_size 64\n";
  std::string windows;
  std::string mac;
  std::string wide = "\xFF\xFE";
  for (const char c : text) {
    windows += c == '\n' ? "\r\n" : concat(c);
    mac += c == '\n' ? '\r' : c;
    wide += concat(c, '\0');
  }
  for (const std::string& file : {text, text + '\0', windows, "\xEF\xBB\xBF" + windows, mac, wide}) {
    const auto images = image::read_file_contents(file);
    ASSERT_TRUE(images) << images.error().message;
    EXPECT_THAT(sources_of(images->front(), 90), ElementsAre(Field(&PtxSource::text, text)));
  }
  EXPECT_THAT(sources_of(image::read_memory(text.c_str()), 90), ElementsAre(Field(&PtxSource::text, text)));
  EXPECT_THAT(sources_of(image::read_memory(text.c_str()), 100), IsEmpty());
}

TEST(Formats, AHugeExecutableIsNotReadWhole) {
  const ScratchFolder folder;
  const std::string path = folder.write("huge", contents_of(fixture("scale.so")));
  ASSERT_EQ(::truncate(path.c_str(), off_t{6} << 30), 0);
  EXPECT_THAT(sources_of(only_image_in(path), 90), ElementsAre(holds("7000900")));
}

}  // namespace
}  // namespace elastic::testing
