#include "image/registers.h"

#include <algorithm>

#include "image/bytes.h"
#include "image/elf_file.h"

namespace elastic::image {
namespace {

/// What .nv.info is a list of.
struct Attribute {
  std::uint8_t format;
  std::uint8_t name;
  std::uint16_t bytes;  ///< That follow, in the sized format. Otherwise the value itself.
};

struct RegisterCount {
  std::uint32_t symbol;
  std::uint32_t registers;
};

constexpr std::uint8_t kSizedFormat = 4;
constexpr std::uint8_t kRegisterCount = 0x2F;

}  // namespace

std::uint32_t most_registers_in(std::string_view cubin) {
  const auto file = ElfFile::read(cubin);
  if (!file) return 0;
  std::uint32_t most = 0;
  for (std::string_view list : file->sections(".nv.info")) {
    while (const auto attribute = read_at<Attribute>(list, 0)) {
      const std::string_view value =
          list.substr(sizeof(Attribute), attribute->format == kSizedFormat ? attribute->bytes : 0);
      list.remove_prefix(sizeof(Attribute) + value.size());
      if (attribute->name != kRegisterCount || value.size() != sizeof(RegisterCount)) continue;
      if (const auto count = read_at<RegisterCount>(value, 0)) most = std::max(most, count->registers);
    }
  }
  return most;
}

}  // namespace elastic::image
