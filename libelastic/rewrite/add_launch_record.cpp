// Afterwards the kernel's last parameter is a device::LaunchRecord, and the PTX version allows as many bytes.

#include <algorithm>

#include "device/launch_record.h"
#include "rewrite/passes.h"
#include "rewrite/snippet.h"
#include "support/text.h"

namespace elastic::rewrite {
namespace {

constexpr std::uint64_t kSmallParameterBytes = 4096;
constexpr std::uint64_t kLargeParameterBytes = 32764;
constexpr std::uint32_t kLargeParameterVersion = 81;
constexpr std::uint32_t kLargeParameterArchitecture = 70;

std::uint64_t bytes_with_record(const ptx::KernelFacts& facts) {
  constexpr std::uint64_t kAlignment = alignof(device::LaunchRecord);
  const std::uint64_t bytes = std::min(facts.parameter_bytes, kLargeParameterBytes);
  return (bytes + kAlignment - 1) / kAlignment * kAlignment + sizeof(device::LaunchRecord);
}

}  // namespace

bool has_room_for_launch_record(const ptx::Module& module, const ptx::KernelFacts& facts) {
  const bool may_be_large = module.architecture() >= kLargeParameterArchitecture;
  return bytes_with_record(facts) <= (may_be_large ? kLargeParameterBytes : kSmallParameterBytes);
}

void add_launch_record(ptx::Module& module, const ptx::KernelFacts& facts) {
  kernel_of(module).parameters.push_back(variable_of(
      concat(".param .align ", alignof(device::LaunchRecord), " .b8 $_record[", sizeof(device::LaunchRecord), "];")));
  if (bytes_with_record(facts) > kSmallParameterBytes) {
    module.version = std::max(module.version, kLargeParameterVersion);
  }
}

}  // namespace elastic::rewrite
