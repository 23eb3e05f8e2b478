#include "tests/support/fake_driver/image.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "tests/support/fake_driver/entry.h"

namespace fake {
namespace {

constexpr std::uint32_t kFatBinaryMagic = 0xBA55ED50;

struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t bytes;
};

struct FatEntry {
  std::uint16_t kind, version;
  std::uint32_t header_bytes;
  std::uint64_t bytes;
};

/// The machine code if there is any, as a driver prefers.
Image read_fat_binary(const char* bytes) {
  constexpr std::uint16_t kMachineCode = 2;
  FatHeader header{};
  std::memcpy(&header, bytes, sizeof header);
  const char* chosen = nullptr;
  FatEntry entry{};
  for (std::size_t at = header.header_bytes; at < header.header_bytes + header.bytes;
       at += entry.header_bytes + entry.bytes) {
    std::memcpy(&entry, bytes + at, sizeof entry);
    if (chosen == nullptr || entry.kind == kMachineCode) chosen = bytes + at + entry.header_bytes;
  }
  return read_image(chosen);
}

/// Reads the rest of a declaration such as `.align 4 .b8 name[16]`, and gives its name.
std::string read_declaration(std::istream& words, std::size_t& bytes, std::size_t& alignment) {
  std::string word;
  alignment = 0;
  while (words >> word && word.starts_with('.')) {
    if (word == ".align") words >> alignment;
    if (word.size() > 2 && std::isdigit(word[2]) != 0) bytes = std::stoul(word.substr(2)) / 8;
  }
  alignment = std::max(alignment, bytes);
  const std::size_t bracket = word.find('[');
  if (bracket != std::string::npos) bytes *= std::strtoul(&word[bracket + 1], nullptr, 10);
  return word.substr(0, bracket);
}

/// Reads declarations only, and so accepts any instruction, as a later driver might.
Image read_ptx(std::string text) {
  require(text.find(".version") != std::string::npos, CUDA_ERROR_INVALID_IMAGE);
  std::ranges::replace_if(
      text, [](char c) { return std::strchr("(),;", c) != nullptr; }, ' ');
  std::istringstream words(text);
  Image image;
  KernelCode* kernel = nullptr;
  std::size_t bytes = 1;
  std::size_t alignment = 1;
  for (std::string word; words >> word;) {
    if (word == ".entry" && words >> word) {
      kernel = &image.kernels[word];
    } else if (word == "{") {
      kernel = nullptr;
    } else if (word == ".param" && kernel != nullptr) {
      read_declaration(words, bytes, alignment);
      const Parameter last = kernel->parameters.empty() ? Parameter{} : kernel->parameters.back();
      kernel->parameters.push_back({(last.offset + last.bytes + alignment - 1) / alignment * alignment, bytes});
    } else if (word == ".reqnctapercluster" && kernel != nullptr) {
      words >> kernel->cluster.x >> kernel->cluster.y >> kernel->cluster.z;
    } else if (word == ".global" || word == ".const") {
      const std::string name = read_declaration(words, bytes, alignment);
      image.variable_bytes[name] = bytes;
    }
  }
  return image;
}

}  // namespace

Image read_image(const void* bytes) {
  require(bytes != nullptr);
  const auto* text = static_cast<const char*>(bytes);
  if (std::strncmp(text, ELFMAG, SELFMAG) == 0) return read_cubin(text);
  if (std::strncmp(text, reinterpret_cast<const char*>(&kFatBinaryMagic), sizeof kFatBinaryMagic) == 0) {
    return read_fat_binary(text);
  }
  return read_ptx(text);
}

}  // namespace fake
