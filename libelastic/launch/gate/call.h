#pragma once

#include <cuda.h>

#include <algorithm>
#include <optional>
#include <span>

#include "device/launch_record.h"
#include "launch/gate/attributes.h"
#include "registry/kernel.h"
#include "support/reason.h"

namespace elastic::launch {

/// A launch as the program made it, through whichever entry point.
struct Call {
  CUfunction function = nullptr;
  registry::Shape shape;
  CUstream stream = nullptr;  ///< The default stream is named: CU_STREAM_LEGACY or CU_STREAM_PER_THREAD.
  void** parameters = nullptr;
  void** extra = nullptr;
  std::span<const CUlaunchAttribute> attributes;
  bool cooperative = false;
  const void* caller = nullptr;  ///< An address in the code that made it.

  /// Null if it has none such.
  const CUlaunchAttributeValue* attribute(CUlaunchAttributeID id) const {
    const auto found = std::ranges::find(attributes, id, &CUlaunchAttribute::id);
    return found == attributes.end() ? nullptr : &found->value;
  }

  /// As far as its attributes tell.
  std::uint32_t cluster_blocks() const {
    const CUlaunchAttributeValue* value = attribute(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    return value == nullptr ? 1 : value->clusterDim.x * value->clusterDim.y * value->clusterDim.z;
  }

  std::optional<int> own_priority() const {
    const CUlaunchAttributeValue* value = attribute(CU_LAUNCH_ATTRIBUTE_PRIORITY);
    return value == nullptr ? std::nullopt : std::optional(value->priority);
  }

  /// By its entry point or by an attribute.
  bool is_cooperative() const {
    const CUlaunchAttributeValue* value = attribute(CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    return cooperative || (value != nullptr && value->cooperative != 0);
  }
};

/// What a rewritten launch must keep of the call and of the original function.
struct Conditions {
  /// Why there can be no rewritten launch. An invalid call is among these, so that the driver's error is the program's.
  Reason refusal = Reason::none;
  device::Extent cluster;
  int carveout_percent = -1;

  bool in_clusters() const { return cluster.size() > 1; }
};

Conditions conditions_of(const Call& call, const registry::Kernel& kernel);

/// Makes a call of ours, past every hook.
CUresult launch_kernel(const Call& call);

}  // namespace elastic::launch
