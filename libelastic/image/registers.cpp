#include "image/registers.h"

#include <algorithm>

#include "image/bytes.h"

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

std::map<std::uint32_t, std::uint32_t> registers_by_symbol(const ElfFile& cubin) {
  std::map<std::uint32_t, std::uint32_t> registers;
  for (std::string_view list : cubin.sections(".nv.info")) {
    while (const auto attribute = read_at<Attribute>(list, 0)) {
      const std::string_view value =
          list.substr(sizeof(Attribute), attribute->format == kSizedFormat ? attribute->bytes : 0);
      list.remove_prefix(sizeof(Attribute) + value.size());
      if (attribute->name != kRegisterCount || value.size() != sizeof(RegisterCount)) continue;
      const RegisterCount count = read_at<RegisterCount>(value, 0).value_or(RegisterCount{});
      registers[count.symbol] = std::max(registers[count.symbol], count.registers);
    }
  }
  return registers;
}

std::uint32_t most_registers_in(std::string_view cubin) {
  const auto file = ElfFile::read(cubin);
  if (!file) return 0;
  std::uint32_t most = 0;
  for (const auto& [symbol, registers] : registers_by_symbol(*file)) most = std::max(most, registers);
  return most;
}

}  // namespace elastic::image
