#pragma once

#include <vector>

#include "ptx/body.h"

namespace elastic::ptx {

/// Finds the plain loads from global arrays that the function also writes, such as a "found" flag. Another block's
/// write can land between two warps' loads, whatever the memory model says of such a race.
class ChangingLoads {
 public:
  explicit ChangingLoads(const Body& body);

  bool contains(const Step& step) const;

 private:
  /// The parameters and variables that an address may come from, hashed to bits.
  using Roots = std::uint32_t;

  Roots roots_read_by(const Step& step) const;

  const Body& body_;
  std::vector<Roots> roots_;  ///< By register.
  Roots written_ = 0;
};

}  // namespace elastic::ptx
