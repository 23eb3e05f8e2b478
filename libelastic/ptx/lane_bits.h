#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ptx/body.h"
#include "ptx/control_flow.h"

namespace elastic::ptx {

/// The threads that are compared with each other.
enum class Group : std::uint8_t {
  block,
  warp,                ///< Of a block of any shape.
  warp_of_one_row,     ///< Of a block whose y and z are 1.
  warp_of_whole_rows,  ///< Of a block whose x is a multiple of 32.
};
inline constexpr std::size_t kGroups = 4;

/// What is known about the bits of a value.
struct Bits {
  /// So many low bits come from the lane's number. The others differ only if the value's sources do.
  std::uint8_t from_lane = 0;
  std::uint8_t zeros = 0;   ///< So many low bits are 0.
  bool is_natural = false;  ///< Not negative. Arithmetic on thread and block numbers is taken not to overflow.
  std::optional<std::int64_t> constant;

  bool operator==(const Bits&) const = default;
};

/// Follows the lane's number through arithmetic, to see where it drops out, as in `tid.x / 32` and `tid.x < 64`.
class LaneBits {
 public:
  LaneBits(const Body& body, const ControlFlow& flow, Group group);

  Bits of(const Value& value) const;
  /// Whether every lane bit that the step reads either drops out or lands in its result's lane bits.
  bool accounts_for(const Step& step) const { return group_ == Group::block || (is_ready(step) && result_of(step)); }

 private:
  std::optional<Bits> result_of(const Step& step) const;
  std::optional<Bits> arithmetic(const Step& step) const;
  bool is_ready(const Step& step) const;

  const Body& body_;
  Group group_;
  std::vector<std::optional<Bits>> registers_;  ///< Nothing until a write has been seen.
};

}  // namespace elastic::ptx
