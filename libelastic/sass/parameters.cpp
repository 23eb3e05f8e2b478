#include "sass/parameters.h"

#include <algorithm>

#include "device/launch_record.h"

namespace elastic::sass {
namespace {

constexpr std::uint32_t kRecordBytes = sizeof(device::LaunchRecord);
constexpr std::uint32_t kMostSmallBytes = 4096;
constexpr std::uint32_t kMostBytes = 32764;
/// The last word of a small parameter has its size above these bits, which say that it is in the launch's bank.
constexpr unsigned kSizeShift = 18;
constexpr std::uint32_t kInBank = 0x1f000;

bool is_parameter(const Attribute& attribute) {
  return (attribute.name == Name::parameter || attribute.name == Name::large_parameter) && attribute.words.size() == 3;
}

}  // namespace

std::uint32_t count_parameters(const Kernel& kernel) {
  return static_cast<std::uint32_t>(std::ranges::count_if(kernel.attributes, is_parameter));
}

std::optional<std::uint32_t> record_offset_of(const Architecture& architecture, const Kernel& kernel) {
  constexpr std::uint32_t kAlignment = alignof(device::LaunchRecord);
  if (kernel.launch_bank_bytes < architecture.parameters_offset) return std::nullopt;
  const std::uint32_t bytes = kernel.launch_bank_bytes - architecture.parameters_offset;
  const std::uint32_t offset = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  // An instruction's offset is signed.
  const bool fits = architecture.parameters_offset + offset + kRecordBytes <= kMostBytes;
  return fits ? std::optional(offset) : std::nullopt;
}

void add_record(const Architecture& architecture, Kernel& kernel, std::uint32_t offset) {
  const std::uint32_t bytes = offset + kRecordBytes;
  Attributes& attributes = kernel.attributes;
  const Attribute record{.name = Name::parameter,
                         .words = {0, count_parameters(kernel) | offset << 16, kRecordBytes << kSizeShift | kInBank}};
  // The last comes first.
  attributes.insert(std::ranges::find_if(attributes, is_parameter), record);
  for (Attribute& attribute : attributes) {
    if (bytes <= kMostSmallBytes || attribute.name != Name::parameter || !is_parameter(attribute)) continue;
    attribute.name = Name::large_parameter;
    attribute.words[2] >>= kSizeShift;
  }
  attribute_named(attributes, Name::parameter_bytes, Attribute::Format::half).value = static_cast<std::uint16_t>(bytes);
  // The writer fills in the bank's symbol.
  attribute_named(attributes, Name::parameter_bank).words = {0, architecture.parameters_offset | bytes << 16};
  kernel.launch_bank_bytes = architecture.parameters_offset + bytes;
}

}  // namespace elastic::sass
