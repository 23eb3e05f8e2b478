#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

namespace elastic::cli {

/// The fused stages at which a GPU, transfers included, was `speedup` times as fast as a CPU.
struct MeasuredBreakEven {
  std::string_view gpu;
  std::string_view cpu;
  double operations;
  double speedup;
  std::optional<unsigned> stages;  ///< None if it never was.
};

/// Each row is a line of output from bench/fusion.cu.
inline constexpr std::initializer_list<MeasuredBreakEven> kMeasuredBreakEvens = {};

}  // namespace elastic::cli
