#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/analysis.h"
#include "ptx/syntax.h"
#include "support/mode.h"
#include "support/result.h"

namespace elastic::rewrite {

/// The block that `auto` tries in place of a much smaller or larger one.
inline constexpr std::uint32_t kResizedThreads = 256;

/// One rewritten form of a kernel.
struct Variant {
  Mode mode = Mode::loop;
  bool resized_blocks = false;       ///< Loop mode on physical blocks of any size.
  std::uint32_t register_limit = 0;  ///< 0 leaves it to the assembler.
  /// The module has `.const` variables of its own, which must be filled from the original's before each launch.
  bool copied_constants = false;

  bool operator==(const Variant&) const = default;
};

/// How one of a kernel's ptx::FusibleSum rounds.
enum class Pin : std::uint8_t {
  none,  ///< The assembler chooses.
  separate,
  fuses_first,  ///< Its first term, which must be a ptx::Term::Kind::product.
  fuses_second,
};

/// A `.const` array of 64-bit addresses, which the loader fills from `Rewritten::variables`.
inline constexpr std::string_view kAddressTable = "__elastic_addresses";

struct Rewritten {
  /// Holds one kernel, under the original's name, with a device::LaunchRecord as its last parameter.
  ptx::Module module;
  /// The original module's variables, in the order of the address table. Without any there is no table.
  std::vector<std::string> variables;
};

/// Fails, naming the reason, if the kernel's eligibility does not allow the variant. There is a pin for each fusible
/// sum of the extracted kernel, or none at all.
Result<Rewritten> rewrite(const ptx::Module& module, const ptx::KernelFacts& facts, const Variant& variant,
                          std::span<const Pin> pins = {});

}  // namespace elastic::rewrite
