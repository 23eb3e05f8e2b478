#pragma once

#include <cstdint>
#include <limits>
#include <unordered_map>
#include <vector>

#include "emulate/mappings.h"

namespace elastic::tracer {

class ReuseDistances {
 public:
  static constexpr std::uint32_t kNever = std::numeric_limits<std::uint32_t>::max();

  explicit ReuseDistances(std::size_t most_accesses) : latest_(most_accesses + 1) {}

  /// The other lines that were used since this one last was.
  std::uint32_t use(Address line);

 private:
  void mark(std::uint32_t time, int change);
  std::uint32_t marks_until(std::uint32_t time) const;

  std::unordered_map<Address, std::uint32_t> last_use_;
  std::vector<std::uint32_t> latest_;  ///< A Fenwick tree over times, with a mark for each line's last use.
  std::uint32_t now_ = 0;
};

}  // namespace elastic::tracer
