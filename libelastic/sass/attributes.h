#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

// The records in which a cubin tells the driver about a function.
namespace elastic::sass {

enum class Name : std::uint8_t {
  none = 0,
  parameter_bank = 0x0a,
  externals = 0x0f,
  frame_bytes = 0x11,
  least_stack_bytes = 0x12,
  parameter = 0x17,
  parameter_bytes = 0x19,
  register_limit = 0x1b,
  exits = 0x1c,
  most_stack_bytes = 0x23,
  registers = 0x2f,
  branch_targets = 0x34,
  cluster_size = 0x3d,
  explicit_cluster = 0x3e,
  largest_cluster = 0x3f,
  large_parameter = 0x45,
  system_calls = 0x46,
  barriers = 0x4c,
};

struct Attribute {
  enum class Format : std::uint8_t { flag = 1, byte, half, words };

  Format format = Format::words;
  Name name{};
  std::uint16_t value = 0;
  std::vector<std::uint32_t> words;

  /// Among a cubin's own attributes: whether its first word is the symbol of a function.
  bool is_of_function() const;
  /// Among a kernel's: whether the patcher updates it, or it holds for the patched kernel too.
  bool is_known() const;
};

using Attributes = std::vector<Attribute>;

Result<Attributes> read_attributes(std::string_view section);
std::string write_attributes(const Attributes& attributes);

/// The words of all that have this name.
std::vector<std::uint32_t> words_of(const Attributes& attributes, Name name);
/// Adds one if there is none.
Attribute& attribute_named(Attributes& attributes, Name name, Attribute::Format format = Attribute::Format::words);

}  // namespace elastic::sass
