#include <gmock/gmock.h>

#include <array>

#include "image/bytes.h"
#include "tests/image/fixtures.h"

namespace elastic::testing {
namespace {

using ::testing::HasSubstr;

// Offsets in a fat binary, and in each of its entries.
constexpr std::size_t kEntriesSize = 8, kFirstEntry = 16;
constexpr std::size_t kHeaderSize = 4, kPayloadSize = 8, kCompressedSize = 16, kOptions = 20, kFlags = 40,
                      kFullSize = 56;

/// The error from reading a file and asking for its PTX, or nothing.
std::string first_error(std::string_view contents) {
  // A copy of the exact size lets a sanitizer see a read past the end.
  const std::vector<char> copy(contents.begin(), contents.end());
  const auto images = image::read_file_contents({copy.data(), copy.size()});
  if (!images) return images.error().message;
  for (const image::Image& image : *images) {
    if (const auto sources = image::ptx_for(image, 90); !sources) return sources.error().message;
  }
  return "";
}

std::size_t second_entry_of(const std::string& binary) {
  return kFirstEntry + *image::read_at<std::uint32_t>(binary, kFirstEntry + kHeaderSize) +
         *image::read_at<std::uint64_t>(binary, kFirstEntry + kPayloadSize);
}

TEST(Damage, ATruncatedFileSaysSoWhereverItEnds) {
  for (const char* name : {"none.fatbin", "size.fatbin", "lineinfo.cubin", "scale.o", "linked.so", "scale"}) {
    const std::string whole = contents_of(fixture(name));
    ASSERT_EQ(first_error(whole), "");
    const std::size_t step = whole.size() / 1000 + 1;
    for (std::size_t size = 4; size < whole.size(); size += size < 200 || whole.size() - size <= step ? 1 : step) {
      ASSERT_THAT(first_error(std::string_view(whole).substr(0, size)), HasSubstr("truncated")) << name << ' ' << size;
    }
  }
}

TEST(Damage, AnyChangedByteGivesAResultOrOneLine) {
  for (const char* name : {"speed.fatbin", "size.fatbin", "lineinfo.cubin"}) {
    const std::string whole = contents_of(fixture(name));
    int refused = 0;
    for (std::size_t at = 0; at < whole.size(); ++at) {
      const std::string error = first_error(patched(whole, at, static_cast<char>(~whole[at])));
      ASSERT_EQ(error.find('\n'), std::string::npos);
      refused += error.empty() ? 0 : 1;
    }
    EXPECT_GT(refused, 50) << name;
  }
}

TEST(Damage, WrongSizesAreNamed) {
  for (const char* name : {"speed.fatbin", "size.fatbin"}) {
    const std::string whole = contents_of(fixture(name));
    const std::size_t ptx = second_entry_of(whole);
    const auto error_with = [&](std::size_t at, auto value) { return first_error(patched(whole, at, value)); };
    EXPECT_THAT(error_with(kEntriesSize, ~0ULL), HasSubstr("over the limit of 4 GiB"));
    EXPECT_THAT(error_with(ptx + kHeaderSize, 0U), HasSubstr("header is too short"));
    EXPECT_THAT(error_with(ptx + kPayloadSize, ~0ULL - 63), HasSubstr("an entry runs past the end"));
    EXPECT_THAT(error_with(ptx + kCompressedSize, ~0U), HasSubstr("compressed data runs past"));
    EXPECT_THAT(error_with(ptx + kOptions, ~0U), HasSubstr("options lie outside"));
    EXPECT_THAT(error_with(ptx + kFullSize, 1ULL << 40), HasSubstr("over the limit of 1 GiB"));
    for (const std::uint64_t size : {10, 10'000, 1'000'000'000}) {
      EXPECT_THAT(error_with(ptx + kFullSize, size), HasSubstr("does not decompress to the stated size"));
    }
    EXPECT_THAT(error_with(ptx + kFlags, 0x4011ULL), HasSubstr("encoded in an unknown way"));
  }
}

TEST(Damage, AFileMayNotExpandWithoutBound) {
  const std::string whole = contents_of(fixture("size.fatbin"));
  const std::string large = patched(whole, second_entry_of(whole) + kFullSize, image::kMaxCodeBytes);
  EXPECT_THAT(first_error(large + large), HasSubstr("expands past the limit"));
}

TEST(Damage, AFileWithoutDeviceCodeIsNamedWithTheCause) {
  const ScratchFolder folder;
  const auto error_for = [&](std::string_view contents) {
    return error_of(image::read_file(folder.write("file", contents)));
  };
  EXPECT_EQ(error_for(""), folder / "file: it is empty");
  EXPECT_EQ(error_for("#!/bin/sh\r\nexit\r\n"),
            folder / "file: not an executable, shared library, fat binary, cubin or PTX");
  EXPECT_THAT(error_for(".version 8.0\n// caf\xE9\n"), HasSubstr("or PTX: line 2 is not text"));
  EXPECT_THAT(error_for(".version 8.0\n.tar"), HasSubstr("no .target"));
  EXPECT_THAT(error_for("!<arch>\n"), HasSubstr("static library"));
  EXPECT_THAT(error_for(patched(contents_of(fixture("scale.o")), 4, '\1')), HasSubstr("not a 64-bit"));
  EXPECT_THAT(error_of(image::read_file("/proc/self/exe")), HasSubstr("holds no CUDA device code"));
  EXPECT_THAT(error_of(image::read_file(folder / "none")), HasSubstr("No such file"));
  EXPECT_THAT(error_of(image::read_file(folder.path())), HasSubstr("Is a directory"));
  EXPECT_THAT(error_of(image::read_file("/dev/zero")), HasSubstr("it is a device"));
}

TEST(Damage, MemoryThatIsNoImageIsRefused) {
  using Wrapper = std::array<std::uint64_t, 3>;
  EXPECT_THAT(error_of(image::read_memory(nullptr)), HasSubstr("null"));
  EXPECT_THAT(error_of(image::read_memory("")), HasSubstr("empty"));
  EXPECT_THAT(error_of(image::read_memory("P")), HasSubstr("not an executable"));
  EXPECT_THAT(error_of(image::read_memory(Wrapper{0x1'466243B1}.data())), HasSubstr("points to nothing"));
  EXPECT_THAT(error_of(image::read_memory(Wrapper{0x3'466243B1}.data())), HasSubstr("unknown version 3"));
}

TEST(Damage, PointersInBytesAreNeverFollowed) {
  EXPECT_THAT(first_error(patched(std::string(24, '\1'), 0, 0x1'466243B1)), HasSubstr("not an executable"));
}

}  // namespace
}  // namespace elastic::testing
