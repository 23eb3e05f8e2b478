#include <cstring>

#include "image/bytes.h"
#include "image/cubin.h"
#include "image/elf_file.h"
#include "image/fat_binary.h"
#include "image/image.h"
#include "image/ptx_text.h"
#include "support/text.h"

namespace elastic::image {
namespace {

constexpr std::string_view kWrapperMagic = "\xB1\x43\x62\x46";
constexpr std::size_t kMaxLinkedUnits = 1 << 20;

/// What nvcc puts in a program for each unit, and the runtime hands to the driver.
struct Wrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const char* fat_binary;
  const char* const* linked;  ///< In version 2: the fat binaries that were linked, up to a null.
};

Result<Image> image_of(Result<Unit> unit) {
  if (!unit) return unit.error();
  return Image{std::move(*unit)};
}

Result<Unit> fat_unit(std::string_view bytes, bool is_linked = false) {
  auto binary = read_fat_binary(bytes);
  if (!binary) return binary.error();
  if (is_linked) binary->keep_all_code();
  return std::move(binary->unit);
}

Result<Unit> fat_unit_at(const char* start, bool is_linked = false) {
  if (start == nullptr) return Error{"the fat binary wrapper points to nothing"};
  const auto size = fat_binary_size({start, kFatBinaryHeaderBytes});
  if (!size) return size.error();
  return fat_unit({start, *size}, is_linked);
}

Result<Unit> cubin_unit(std::string_view bytes) {
  const auto cubin = ElfFile::read(bytes);
  if (!cubin) return cubin.error();
  return read_cubin(*cubin);
}

Result<Unit> ptx_unit(std::string_view text) {
  if (!starts_as_ptx(text)) return Error{std::string(kUnknownFormat)};
  if (text.size() > kMaxCodeBytes) return Error{concat("the PTX is over the limit of ", kMaxCodeBytes >> 30, " GiB")};
  const auto target = target_of(text);
  if (!target) return Error{"truncated or damaged PTX: no .target with an architecture follows its .version"};
  Unit unit;
  unit.entries.push_back({.is_ptx = true,
                          .architecture = target->architecture,
                          .suffix = target->suffix,
                          .full_size = text.size(),
                          .payload = std::string(text)});
  return unit;
}

Result<Image> read_wrapper(const char* start) {
  const Wrapper wrapper = *read_at<Wrapper>({start, sizeof(Wrapper)}, 0);
  if (wrapper.version != 1 && wrapper.version != 2) {
    return Error{concat("fat binary wrapper of unknown version ", wrapper.version)};
  }
  const bool is_linked = wrapper.version == 2 && wrapper.linked != nullptr;
  auto image = image_of(fat_unit_at(wrapper.fat_binary, is_linked));
  if (!image || !is_linked) return image;
  for (const char* const* linked = wrapper.linked; *linked != nullptr; ++linked) {
    if (image->linked.size() == kMaxLinkedUnits) return Error{concat("more than ", kMaxLinkedUnits, " linked units")};
    auto unit = fat_unit_at(*linked);
    if (!unit) return unit.error();
    image->linked.push_back(std::move(*unit));
  }
  return image;
}

}  // namespace

Result<Image> read_memory(const void* image) {
  if (image == nullptr) return Error{"the image is a null pointer"};
  const char* start = static_cast<const char*>(image);
  // No signature holds a zero, so this never reads past a short text.
  const std::string_view signature(start, ::strnlen(start, kWrapperMagic.size()));
  if (signature == kWrapperMagic) return read_wrapper(start);
  if (signature == kFatBinaryMagic) return image_of(fat_unit_at(start));
  // A cubin does not state its size. Only what its headers name is read, as by the driver.
  if (ElfFile::starts(signature)) return image_of(cubin_unit({start, kMaxImageBytes}));
  return read_bytes({start, ::strnlen(start, kMaxCodeBytes + 1)});
}

Result<Image> read_bytes(std::string_view bytes) {
  if (bytes.empty()) return Error{"it is empty"};
  if (bytes.starts_with(kFatBinaryMagic)) return image_of(fat_unit(bytes));
  if (ElfFile::starts(bytes)) return image_of(cubin_unit(bytes));
  return image_of(ptx_unit(up_to_nul(bytes.substr(0, kMaxCodeBytes + 1))));
}

}  // namespace elastic::image
