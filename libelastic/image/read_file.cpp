#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "image/cubin.h"
#include "image/decompress.h"
#include "image/elf_file.h"
#include "image/fat_binary.h"
#include "image/image.h"
#include "image/link_groups.h"
#include "image/ptx_text.h"
#include "support/encoding.h"
#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/text.h"

namespace elastic::image {
namespace {

using Images = std::vector<Image>;

// All of a file's code may decompress to kMaxCodeBytes plus this many times the file's size.
constexpr std::uint64_t kMaxExpansion = 100;

Result<> list_kernels(Entry& code, std::string_view cubin_bytes) {
  const auto cubin = ElfFile::read(cubin_bytes);
  if (!cubin) return cubin.error();
  auto kernels = kernels_in(*cubin);
  if (!kernels) return kernels.error();
  code.kernels = std::move(*kernels);
  code.usages = usages_in(*cubin);
  return {};
}

/// Reads the fat binaries of one file, and lists the kernels in their machine code.
class UnitReader {
 public:
  explicit UnitReader(std::uint64_t file_bytes)
      : stored_room_(file_bytes), full_room_(kMaxCodeBytes + kMaxExpansion * file_bytes) {}

  /// Fat binaries follow one another, with zeros between them for alignment.
  Result<std::vector<Unit>> read(const std::vector<std::string_view>& sections, bool may_be_linked = false) {
    std::vector<Unit> units;
    for (std::string_view rest : sections) {
      if (rest.size() > stored_room_) return Error{"damaged ELF file: its sections overlap"};
      stored_room_ -= rest.size();
      for (std::size_t start = 0; (start = rest.find_first_not_of('\0')) != std::string_view::npos;) {
        auto binary = read_fat_binary(rest.substr(start));
        if (!binary) return binary.error();
        if (const auto listed = list_all_kernels(*binary); !listed) return listed.error();
        if (may_be_linked) binary->keep_all_code();
        units.push_back(std::move(binary->unit));
        rest.remove_prefix(start + binary->size);
      }
    }
    return units;
  }

 private:
  Result<> list_all_kernels(FatBinary& binary) {
    for (std::size_t index = 0; index < binary.stored.size(); ++index) {
      Entry& entry = binary.unit.entries[index];
      const std::uint64_t cost = std::min(entry.full_size, kMaxCodeBytes);
      if (cost > full_room_) {
        return Error{concat("its device code expands past the limit of ", kMaxExpansion, " times the file's size")};
      }
      full_room_ -= cost;
      if (entry.is_ptx || entry.compression == Compression::unknown) continue;
      const auto cubin = decompress(binary.stored[index], entry.compression, entry.full_size);
      if (!cubin) return cubin.error();
      if (auto listed = list_kernels(entry, *cubin); !listed) return listed;
    }
    return {};
  }

  std::uint64_t stored_room_;
  std::uint64_t full_room_;
};

Result<Images> read_fat_binaries(std::uint64_t file_bytes, const std::vector<std::string_view>& loadable,
                                 const std::vector<std::string_view>& relocatable) {
  UnitReader reader(file_bytes);
  auto loadable_units = reader.read(loadable, !relocatable.empty());
  if (!loadable_units) return loadable_units.error();
  auto relocatable_units = reader.read(relocatable);
  if (!relocatable_units) return relocatable_units.error();

  Images images;
  for (Unit& unit : *loadable_units) images.push_back({std::move(unit)});
  attach_relocatable_units(images, std::move(*relocatable_units));
  if (images.empty()) return Error{"it holds no CUDA device code"};
  return images;
}

Result<Images> read_cubin_or_ptx(std::string_view contents) {
  auto image = read_bytes(contents);
  if (!image) return image.error();
  if (Entry& entry = image->loaded.entries.front(); !entry.is_ptx) {
    if (const auto listed = list_kernels(entry, contents); !listed) return listed.error();
  }
  Images images;
  images.push_back(std::move(*image));
  return images;
}

Result<Images> read_ptx(std::string_view contents) {
  if (contents.size() > kMaxCodeBytes) return Error{concat(kUnknownFormat, " of up to ", kMaxCodeBytes >> 30, " GiB")};
  const Result<std::string> text = to_utf8(contents);
  return text ? read_cubin_or_ptx(*text) : Error{concat(kUnknownFormat, ": ", text.error().message)};
}

Result<Images> read_named(const std::string& path, std::string_view contents) {
  auto images = read_file_contents(contents);
  if (!images) return Error{concat(printable(path), ": ", images.error().message)};
  return images;
}

Result<Images> read_mapped(const std::string& path, std::size_t size) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* start = file ? ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0) : MAP_FAILED;
  if (start == MAP_FAILED) return system_error("read", path);
  const auto unmap = [size](void* mapping) { ::munmap(mapping, size); };
  const std::unique_ptr<void, decltype(unmap)> mapping(start, unmap);
  return read_named(path, {static_cast<const char*>(start), size});
}

}  // namespace

Result<std::vector<Image>> read_file_contents(std::string_view contents) {
  if (contents.starts_with(kFatBinaryMagic)) return read_fat_binaries(contents.size(), {contents}, {});
  if (contents.starts_with("!<arch>\n")) return Error{"it is a static library; name one of its object files instead"};
  if (!ElfFile::starts(contents)) return read_ptx(contents);
  const auto elf = ElfFile::read(contents);
  if (!elf) return elf.error();
  if (elf->header().e_machine == EM_CUDA) return read_cubin_or_ptx(contents);
  return read_fat_binaries(contents.size(), elf->sections(".nv_fatbin"), elf->sections("__nv_relfatbin"));
}

Result<std::vector<Image>> read_file(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return system_error("read", path);
  if (S_ISREG(status.st_mode) && status.st_size > 0) return read_mapped(path, static_cast<std::size_t>(status.st_size));
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) return Error{concat(printable(path), ": it is a device")};
  const auto contents = read_whole_file(path, kMaxCodeBytes);
  if (!contents) return contents.error();
  return read_named(path, *contents);
}

}  // namespace elastic::image
