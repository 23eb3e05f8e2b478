#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "device/launch_record.h"

namespace elastic::property {

inline constexpr const char* kKernelName = "kernel";

/// A module that defines `kernel(.u64 out, .u64 number)`, and a launch of it.
struct Case {
  std::string ptx;
  device::Extent grid;
  device::Extent block;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint64_t number = 0;
  std::optional<device::Extent> cluster;

  /// `out` starts as zeros: a word for each thread, and a few more for all to share.
  std::size_t output_words() const { return grid.size() * block.size() + kCommonWords; }

  static constexpr std::size_t kCommonWords = 4;
};

/// Declares and sets %thread and %block (x fastest), %threads and %blocks. It also declares the scratch registers
/// %a, %b, %c (32 bits), %address (64 bits), %p and %q.
std::string_view read_ids();

/// Given %out, declares and sets %mine, the address of this thread's word.
std::string_view find_own_word();

/// A module with `declarations` and a kernel, whose `body` can use the registers above and %number.
std::string module_text(std::string_view declarations, std::string_view body, std::uint32_t architecture = 75);

std::string describe(device::Extent extent);

/// ELASTIC_TEST_SEEDS, or else `usual`.
std::uint32_t seed_count(std::uint32_t usual);

}  // namespace elastic::property
