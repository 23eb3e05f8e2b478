// Reads kernels and variables from machine code that NVIDIA's tools made, and so checks no bounds.

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "tests/support/fake_driver/image.h"

namespace fake {
namespace {

constexpr unsigned kKernelSymbol = 0x10;
constexpr unsigned kDeviceObject = 13;
constexpr std::uint64_t kReservedSharedBytes = 1024;

/// A record of an .nv.info section.
struct Attribute {
  enum Name : std::uint8_t {
    kMaxThreads = 0x05,
    kStackBytes = 0x12,
    kParameter = 0x17,
    kRegisters = 0x2F,
    kCluster = 0x3D
  };
  std::uint8_t name = 0;
  std::array<std::uint32_t, 3> words{};
};

class Cubin {
 public:
  explicit Cubin(const char* bytes) : bytes_(bytes), header_(at<Elf64_Ehdr>(0)) {}

  template <class T>
  T at(std::uint64_t offset) const {
    T value;
    std::memcpy(&value, bytes_ + offset, sizeof value);
    return value;
  }

  const char* string(std::size_t table, std::size_t offset) const { return bytes_ + section(table).sh_offset + offset; }

  /// Empty if there is none.
  Elf64_Shdr section_named(const std::string& name) const {
    for (std::size_t index = 0; index < header_.e_shnum; ++index) {
      if (string(header_.e_shstrndx, section(index).sh_name) == name) return section(index);
    }
    return {};
  }

  std::vector<Attribute> attributes_in(const std::string& name) const {
    constexpr std::uint8_t kSizedFormat = 4;
    const Elf64_Shdr info = section_named(name);
    std::vector<Attribute> attributes;
    for (std::uint64_t next = info.sh_offset; next < info.sh_offset + info.sh_size;) {
      const std::size_t bytes = at<std::uint8_t>(next) == kSizedFormat ? at<std::uint16_t>(next + 2) : 0;
      Attribute& attribute = attributes.emplace_back(Attribute{at<std::uint8_t>(next + 1)});
      std::memcpy(attribute.words.data(), bytes_ + next + 4, std::min(bytes, sizeof attribute.words));
      next += 4 + bytes;
    }
    return attributes;
  }

 private:
  Elf64_Shdr section(std::size_t index) const { return at<Elf64_Shdr>(header_.e_shoff + index * sizeof(Elf64_Shdr)); }

  const char* bytes_;
  Elf64_Ehdr header_;
};

KernelCode read_kernel(const Cubin& cubin, const std::string& name, std::size_t symbol) {
  KernelCode code;
  for (const auto& [attribute, words] : cubin.attributes_in(".nv.info")) {
    if (attribute == Attribute::kRegisters && words[0] == symbol) code.registers = words[1];
    if (attribute == Attribute::kStackBytes && words[0] == symbol) code.local_bytes = words[1];
  }
  for (const auto& [attribute, words] : cubin.attributes_in(".nv.info." + name)) {
    if (attribute == Attribute::kMaxThreads) code.max_threads = words[0] * words[1] * words[2];
    if (attribute == Attribute::kCluster) code.cluster = {words[0], words[1], words[2]};
    if (attribute == Attribute::kParameter) code.parameters.push_back({words[1] >> 16, words[2] >> 18});
  }
  std::ranges::sort(code.parameters, {}, &Parameter::offset);
  const std::uint64_t shared = cubin.section_named(".nv.shared." + name).sh_size;
  code.shared_bytes = static_cast<std::uint32_t>(shared - std::min(shared, kReservedSharedBytes));
  return code;
}

}  // namespace

Image read_cubin(const char* bytes) {
  const Cubin cubin(bytes);
  const Elf64_Shdr table = cubin.section_named(".symtab");
  Image image;
  for (std::size_t index = 0; index < table.sh_size / sizeof(Elf64_Sym); ++index) {
    const auto symbol = cubin.at<Elf64_Sym>(table.sh_offset + index * sizeof(Elf64_Sym));
    if (symbol.st_shndx == SHN_UNDEF) continue;
    const std::string name = cubin.string(table.sh_link, symbol.st_name);
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && (symbol.st_other & kKernelSymbol) != 0)
      image.kernels[name] = read_kernel(cubin, name, index);
    if (type == STT_OBJECT || type == kDeviceObject) image.variable_bytes[name] = symbol.st_size;
  }
  return image;
}

}  // namespace fake
