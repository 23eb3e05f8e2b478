#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The policies that are a formula, each in the file of its name in plan/formulas.
// clang-format off
#define ELASTIC_FORMULAS(X) \
  X(equal)                  \
  X(median)                 \
  X(mpmax)                  \
  X(queuemold)
// clang-format on

namespace elastic {

#define ELASTIC_ENUMERATOR(name) name,
enum class Policy : std::uint8_t { automatic, off, ELASTIC_FORMULAS(ELASTIC_ENUMERATOR) fixed };
#undef ELASTIC_ENUMERATOR

#define ELASTIC_NAME(name) #name,
/// As users write them.
inline constexpr auto kPolicyNames =
    std::to_array<std::string_view>({"auto", "off", ELASTIC_FORMULAS(ELASTIC_NAME) "fixed"});
#undef ELASTIC_NAME

constexpr std::string_view name_of(Policy policy) { return kPolicyNames[static_cast<std::size_t>(policy)]; }

}  // namespace elastic
