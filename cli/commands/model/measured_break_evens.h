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

inline constexpr std::string_view kH100 = "NVIDIA H100 80GB HBM3";
inline constexpr std::string_view kXeon = "16 threads of an Intel Xeon";

/// Each row is a line of output from bench/fusion.cu.
inline constexpr std::initializer_list<MeasuredBreakEven> kMeasuredBreakEvens = {
    {kH100, kXeon, 1, 3, 140},  {kH100, kXeon, 1, 8, 409},   {kH100, kXeon, 1, 31, 2177}, {kH100, kXeon, 2, 3, 60},
    {kH100, kXeon, 2, 8, 200},  {kH100, kXeon, 2, 31, 1152}, {kH100, kXeon, 3, 3, 43},    {kH100, kXeon, 3, 8, 142},
    {kH100, kXeon, 3, 31, 743}, {kH100, kXeon, 4, 3, 36},    {kH100, kXeon, 4, 8, 104},   {kH100, kXeon, 4, 31, 795},
};

}  // namespace elastic::cli
