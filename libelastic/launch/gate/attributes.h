#pragma once

#include <cuda.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

namespace elastic::launch {

/// Of a call that we may change.
inline constexpr std::size_t kMostAttributes = 16;

/// A call's attributes, and those that we add to it.
class Attributes {
 public:
  Attributes() = default;
  /// There are at most kMostAttributes.
  explicit Attributes(std::span<const CUlaunchAttribute> given) { add(given); }

  /// These leave an attribute that is already there as it is.
  void add(std::span<const CUlaunchAttribute> more) {
    const auto before = span();
    for (const CUlaunchAttribute& attribute : more) {
      if (std::ranges::count(before, attribute.id, &CUlaunchAttribute::id) == 0) all_.at(count_++) = attribute;
    }
  }
  void add_priority(int priority) {
    CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_PRIORITY};
    attribute.value.priority = priority;
    if (priority != 0) add({&attribute, 1});
  }

  void remove(CUlaunchAttributeID id) {
    const auto has_id = [id](const CUlaunchAttribute& attribute) { return attribute.id == id; };
    count_ = std::remove_if(all_.data(), all_.data() + count_, has_id) - all_.data();
  }

  std::span<const CUlaunchAttribute> span() const { return {all_.data(), count_}; }

 private:
  /// A stream's three, a priority and a cluster's size.
  static constexpr std::size_t kMostAdded = 5;

  std::array<CUlaunchAttribute, kMostAttributes + kMostAdded> all_;
  std::size_t count_ = 0;
};

}  // namespace elastic::launch
