#include "support/rules.h"

#include <cxxabi.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace elastic {
namespace {

std::string demangled(const std::string& name) {
  // Plain names such as "f" would be read as types.
  if (!name.starts_with("_Z")) return "";
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
  return text ? text.get() : "";
}

std::string_view without_last_brackets(std::string_view name, char open, char close) {
  if (!name.ends_with(close)) return name;
  std::size_t depth = 0;
  for (std::size_t at = name.size(); at-- > 0;) {
    if (name[at] == close) ++depth;
    if (name[at] == open && --depth == 0) return name.substr(0, at);
  }
  return name;
}

/// Such as "_Z4fillIfEvPT_", "void fill<float>(float*)", "fill<float>" and "fill".
std::vector<std::string> spellings_of(const std::string& kernel) {
  const std::string signature = demangled(kernel);
  if (signature.empty()) return {kernel};
  std::string_view name = without_last_brackets(signature, '(', ')');
  if (constexpr std::string_view kResult = "void "; name.starts_with(kResult)) name.remove_prefix(kResult.size());
  return {kernel, signature, std::string(name), std::string(without_last_brackets(name, '<', '>'))};
}

bool matches(const std::string& pattern, const std::vector<std::string>& spellings) {
  return std::ranges::any_of(spellings, [&](const std::string& spelling) {
    return pattern == spelling || ::fnmatch(pattern.c_str(), spelling.c_str(), 0) == 0;
  });
}

}  // namespace

std::optional<Mode> mode_for(std::span<const Rule> rules, const std::string& kernel) {
  if (rules.empty()) return std::nullopt;
  const std::vector<std::string> spellings = spellings_of(kernel);
  for (const Rule& rule : rules) {
    if (rule.mode && matches(rule.pattern, spellings)) return rule.mode;
  }
  return std::nullopt;
}

Terms terms_for(std::span<const Rule> rules, std::uint64_t stream, const std::vector<std::string>& kernels) {
  std::optional<double> weight;
  std::optional<double> cap;
  std::vector<std::string> spellings;
  for (const Rule& rule : rules) {
    if ((!rule.weight && !rule.cap) || rule.stream.value_or(stream) != stream) continue;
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
