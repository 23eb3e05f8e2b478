#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sass/survey.h"

namespace elastic::sass {

/// The variables of the original module that a kernel uses.
struct ModuleState {
  struct Address {
    std::string variable;
    std::uint64_t offset = 0;  ///< In the bank of addresses.
  };
  std::vector<Address> addresses;
  /// Code reads these from its own module's bank, so each launch needs a copy of them.
  std::vector<std::string> constants;
};

/// Fails, and names it, for what a patched kernel could not reach.
Result<ModuleState> find_module_state(const Cubin& cubin, const Survey& survey);

}  // namespace elastic::sass
