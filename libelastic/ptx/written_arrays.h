#pragma once

#include <vector>

#include "ptx/call_graph.h"

namespace elastic::ptx {

/// The global arrays that a function is seen to write, and so its other blocks too. Pointers that alias are not seen.
class WrittenArrays {
 public:
  WrittenArrays(const CallGraph& calls, const Body& body);

  bool are_read_by(const Step& step) const;
  /// A callee that writes may write any, and so may a pointer that was itself loaded.
  bool may_write_array_of(const Step& step, const Step& access) const;

 private:
  /// The parameters and variables that an address may come from, hashed to bits.
  using Roots = std::uint32_t;

  Roots roots_read_by(const Step& step) const;

  const CallGraph& calls_;
  const Body& body_;
  std::vector<Roots> roots_;  ///< By register.
  Roots written_ = 0;
};

}  // namespace elastic::ptx
