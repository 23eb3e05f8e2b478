#include "support/rules.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "support/kernel_names.h"

namespace elastic {
namespace {

std::vector<std::string> spellings_of(const std::string& kernel) {
  KernelNames names = names_of(kernel);
  return {kernel, std::move(names.signature), std::move(names.full), std::move(names.bare)};
}

bool matches(const std::string& pattern, const std::vector<std::string>& spellings) {
  return std::ranges::any_of(spellings, [&](const std::string& spelling) {
    return pattern == spelling || ::fnmatch(pattern.c_str(), spelling.c_str(), 0) == 0;
  });
}

bool selects(const Rule& rule, std::uint64_t stream, const std::string& name) {
  return rule.stream.value_or(stream) == stream &&
         (rule.stream_name.empty() || (!name.empty() && matches(rule.stream_name, {name})));
}

}  // namespace

std::optional<double> latency_ms_for(std::span<const Rule> rules, std::uint64_t stream, const std::string& name) {
  for (const Rule& rule : rules) {
    if (rule.latency_ms && selects(rule, stream, name)) return rule.latency_ms;
  }
  return std::nullopt;
}

std::optional<Mode> mode_for(std::span<const Rule> rules, const std::string& kernel) {
  if (rules.empty()) return std::nullopt;
  const std::vector<std::string> spellings = spellings_of(kernel);
  for (const Rule& rule : rules) {
    if (rule.mode && matches(rule.pattern, spellings)) return rule.mode;
  }
  return std::nullopt;
}

std::uint64_t rules_matching_range(std::span<const Rule> rules, const std::string& range) {
  std::uint64_t matching = 0;
  std::uint64_t bit = 1;
  for (const Rule& rule : rules) {
    if (rule.range.empty()) continue;
    if (matches(rule.range, {range})) matching |= bit;
    bit <<= 1;
  }
  return matching;
}

Goals goals_for(std::span<const Rule> rules, std::uint64_t stream, const std::vector<std::string>& kernels,
                const Labels& labels) {
  std::uint64_t ranges = labels.ranges;
  std::optional<double> weight;
  std::optional<double> cap;
  std::vector<std::string> spellings;
  for (const Rule& rule : rules) {
    if (!rule.range.empty() && (std::exchange(ranges, ranges >> 1) & 1) == 0) continue;
    if ((!rule.weight && !rule.cap) || !selects(rule, stream, labels.name)) continue;
    if (!rule.pattern.empty() && spellings.empty()) {
      for (const std::string& kernel : kernels) std::ranges::move(spellings_of(kernel), std::back_inserter(spellings));
    }
    if (!rule.pattern.empty() && !matches(rule.pattern, spellings)) continue;
    if (!weight) weight = rule.weight;
    if (!cap) cap = rule.cap;
  }
  return {weight.value_or(1), cap.value_or(1)};
}

}  // namespace elastic
