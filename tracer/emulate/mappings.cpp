#include "emulate/mappings.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <string>

namespace elastic::tracer {

Mappings::Mappings() {
  std::ifstream file("/proc/self/maps");
  for (std::string line; std::getline(file, line);) {
    Mapping mapping;
    std::array<char, 5> rights{};
    std::uint64_t inode = 0;
    std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %" SCNu64, &mapping.start, &mapping.end,
                rights.data(), &inode);
    const std::string name = line.substr(line.rfind('/') + 1);
    mapping.is_writable = rights[1] == 'w';
    mapping.is_shared = rights[3] == 's';
    mapping.is_anonymous = inode == 0;
    mapping.is_mathematics = name.starts_with("libm.") || name.starts_with("libm-") || name.starts_with("libmvec");
    mapping.is_loader = name.starts_with("ld-");
    mappings_.push_back(mapping);
  }
}

const Mapping* Mappings::at(Address address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return found != mappings_.end() && found->holds(address) ? &*found : nullptr;
}

}  // namespace elastic::tracer
