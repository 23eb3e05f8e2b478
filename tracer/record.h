#pragma once

#include <array>
#include <cstdint>

#include "predict/region_features.h"

// What the tracer leaves for `elastic advise`: a file for each region of each process. It is mapped, so that it is up
// to date however the program ends.
namespace elastic::tracer {

inline constexpr const char* kFolderVariable = "ELASTIC_TRACER_FOLDER";

/// Why a region has no sample.
enum class Fault : std::uint8_t { none, unknown_instruction, crashed, no_copy };

struct Sample {
  Fault fault = Fault::none;
  std::array<char, 64> detail{};  ///< The instruction, or the system's error.
  bool is_cut = false;            ///< One iteration was too long to follow, so the counts are too low.
  bool depth_grows = false;       ///< The longest chain still grew when it was cut.
  std::uint64_t call = 0;         ///< From 0.
  double seconds = 0;             ///< That the real call took; 0 until it has ended.
  predict::RegionFeatures features;
};

struct RegionRecord {
  std::array<char, 4096> object{};  ///< The path of the ELF file that holds it.
  std::uint64_t body = 0;           ///< Addresses in that file: of the function that each thread runs,
  std::uint64_t caller = 0;         ///< and within the call that starts the region.
  std::array<char, 512> source{};   ///< As LLVM gives it: ";FILE;FUNCTION;LINE;COLUMN;;".
  std::int64_t process = 0;
  double began_at = 0;  ///< Its first call, and the end of its last, on the steady clock.
  double ended_at = 0;
  std::uint64_t calls = 0;
  double threads = 0;
  double seconds = 0;
  double paused_seconds = 0;  ///< For which the program waited for samples.
  Sample failure;             ///< The last sample that has a fault.
  std::uint32_t sample_count = 0;
  std::array<Sample, 48> samples;
};

}  // namespace elastic::tracer
