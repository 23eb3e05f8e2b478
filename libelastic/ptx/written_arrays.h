#pragma once

#include <vector>

#include "ptx/body.h"

namespace elastic::ptx {

/// The global arrays that a function is seen to write, and so its other blocks too. Pointers that alias are not seen.
class WrittenArrays {
 public:
  explicit WrittenArrays(const Body& body);

  bool are_read_by(const Step& step) const;

 private:
  /// The parameters and variables that an address may come from, hashed to bits.
  using Roots = std::uint32_t;

  Roots roots_read_by(const Step& step) const;

  const Body& body_;
  std::vector<Roots> roots_;  ///< By register.
  Roots written_ = 0;
};

}  // namespace elastic::ptx
