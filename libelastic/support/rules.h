#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "support/mode.h"

namespace elastic {

inline constexpr double kLeastWeight = 0.01;
inline constexpr double kMostWeight = 100;
inline constexpr double kLeastLatencyMs = 0.01;
inline constexpr double kMostLatencyMs = 60'000;

enum class LatencyClass : std::uint8_t { unset, throughput, latency };

/// One `[[rules]]` table of the settings file. All that it selects by must match.
struct Rule {
  std::string pattern;  ///< A shell pattern for a kernel's mangled or demangled name; empty for any.
  std::optional<Mode> mode;
  std::optional<std::uint64_t> stream;
  std::optional<double> weight;
  std::optional<double> cap;
  std::string stream_name;  ///< A shell pattern for NVTX's; empty for any.
  std::string range;        ///< The same for an NVTX range in which the stream launches.
  std::optional<double> latency_ms;
};

inline constexpr std::size_t kMostRangeRules = 64;

/// What NVTX says of a stream.
struct Labels {
  std::string name;
  std::uint64_t ranges = 0;  ///< As from `rules_matching_range`.

  bool operator==(const Labels&) const = default;
  bool operator<(const Labels& other) const { return std::tie(name, ranges) < std::tie(other.name, other.ranges); }
};

/// A bit for each rule that has a range, in their order.
std::uint64_t rules_matching_range(std::span<const Rule> rules, const std::string& range);

/// What the user grants a stream that competes.
struct Goals {
  double weight = 1;
  double cap = 1;  ///< The most of the GPU that it may hold.

  bool operator==(const Goals&) const = default;
};

/// The mode of the first rule that has one and matches.
std::optional<Mode> mode_for(std::span<const Rule> rules, const std::string& kernel);

/// That of the first rule that has one and matches.
std::optional<double> latency_ms_for(std::span<const Rule> rules, std::uint64_t stream, const std::string& name);

/// Each goal comes from the first rule that has it and matches the stream and one of its kernels.
Goals goals_for(std::span<const Rule> rules, std::uint64_t stream, const std::vector<std::string>& kernels,
                const Labels& labels = {});

}  // namespace elastic
