#pragma once

#include <cstdint>
#include <vector>

namespace elastic::tracer {

using Address = std::uint64_t;

inline constexpr Address kPageBytes = 4096;

struct Range {
  Address start = 0;
  Address end = 0;

  bool holds(Address address) const { return address - start < end - start; }
  Address bytes() const { return end - start; }
};

struct Mapping : Range {
  bool is_writable = false;
  bool is_shared = false;
  bool is_anonymous = false;
  bool is_mathematics = false;  ///< Of libm or libmvec.
  bool is_loader = false;
};

/// This process's memory at one moment.
class Mappings {
 public:
  Mappings();

  const std::vector<Mapping>& all() const { return mappings_; }
  /// Null if there was none.
  const Mapping* at(Address address) const;

 private:
  std::vector<Mapping> mappings_;
};

}  // namespace elastic::tracer
