#pragma once

#include <cstdint>

namespace elastic::sass {

/// A field of an instruction, of at most 64 bits.
struct Bits {
  unsigned at;
  unsigned count;
};

/// One machine instruction.
struct Word {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  constexpr std::uint64_t operator[](Bits bits) const {
    return static_cast<std::uint64_t>(whole() >> bits.at & mask_of(bits));
  }
  constexpr bool has(unsigned bit) const { return (*this)[{bit, 1}] != 0; }
  [[nodiscard]] constexpr Word with(Bits bits, std::uint64_t value) const {
    const Whole changed = (whole() & ~(mask_of(bits) << bits.at)) | (value & mask_of(bits)) << bits.at;
    return {static_cast<std::uint64_t>(changed), static_cast<std::uint64_t>(changed >> 64)};
  }
  [[nodiscard]] constexpr Word with_those_of(Word other, Bits bits) const { return with(bits, other[bits]); }
  bool operator==(const Word&) const = default;

 private:
  using Whole = __uint128_t;
  constexpr Whole whole() const { return Whole{high} << 64 | low; }
  static constexpr Whole mask_of(Bits bits) { return (Whole{1} << bits.count) - 1; }
};

/// The fields that most instructions share.
namespace field {
inline constexpr Bits kOperation{0, 9};
inline constexpr Bits kForm{9, 3};    ///< Which source is a number, or a uniform register.
inline constexpr Bits kGuard{12, 4};  ///< A predicate, and its negation.
inline constexpr Bits kTarget{16, 8};
inline constexpr Bits kFirstSource{24, 8};
inline constexpr Bits kSecondSource{32, 8};
inline constexpr Bits kNumber{32, 32};
inline constexpr Bits kAddressOffset{40, 24};
inline constexpr Bits kConstantOffset{38, 16};
inline constexpr Bits kConstantBank{54, 5};
inline constexpr Bits kSpecialRegister{72, 8};
inline constexpr Bits kCondition{87, 4};  ///< A jump's second guard.

// The compiler, not the hardware, keeps an instruction from running before its operands are there. It gives each the
// cycles until the next. One of variable latency counts in a *scoreboard* until it has written its result, or read its
// operands, and others wait for that.
inline constexpr Bits kStall{105, 5};
inline constexpr Bits kWriteScoreboard{110, 3};
inline constexpr Bits kReadScoreboard{113, 3};
inline constexpr Bits kWaits{116, 6};
inline constexpr Bits kReuse{122, 4};  ///< The operands that the next instruction takes from this one.
}  // namespace field

inline constexpr unsigned kScoreboards = 6;
inline constexpr unsigned kNoScoreboard = 7;
inline constexpr unsigned kAllScoreboards = (1U << kScoreboards) - 1;

}  // namespace elastic::sass
