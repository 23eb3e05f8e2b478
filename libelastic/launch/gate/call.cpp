#include "launch/gate/call.h"

#include <optional>

#include "driver/api.h"

namespace elastic::launch {
namespace {

// CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, which older headers lack.
constexpr int kCarveoutAttribute = 14;

bool fits(device::Extent extent, device::Extent limit) {
  return extent.x - 1 < limit.x && extent.y - 1 < limit.y && extent.z - 1 < limit.z;
}

int attribute_of(const registry::Kernel& kernel, CUfunction_attribute attribute, int otherwise) {
  int value = 0;
  return driver::api().cuFuncGetAttribute(&value, attribute, kernel.original) == CUDA_SUCCESS ? value : otherwise;
}

bool is_valid(const registry::Shape& shape, const registry::Kernel& kernel) {
  if (!fits(shape.grid, {0x7FFFFFFF, 65535, 65535}) || !fits(shape.block, {1024, 1024, 64})) return false;
  if (shape.threads() > kernel.footprint.max_threads) return false;
  return shape.dynamic_shared_bytes == 0 ||
         std::int64_t{shape.dynamic_shared_bytes} <=
             attribute_of(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 0);
}

std::optional<device::Extent> required_cluster(const registry::Kernel& kernel) {
  const auto read = [&](CUfunction_attribute side) {
    return static_cast<std::uint32_t>(attribute_of(kernel, side, 0));
  };
  const std::uint32_t width =
      kernel.context->gpu.architecture < 90 ? 0 : read(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  if (width == 0) return std::nullopt;
  return device::Extent{width, read(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                        read(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
}

Reason refusal_for(const CUlaunchAttribute& attribute) {
  switch (static_cast<int>(attribute.id)) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: return attribute.value.cooperative == 0 ? Reason::none : Reason::cooperative;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
      return attribute.value.programmaticStreamSerializationAllowed == 0 ? Reason::none : Reason::dependent_launch;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT: return Reason::dependent_launch;
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case kCarveoutAttribute: return Reason::none;
    default: return Reason::launch_attribute;
  }
}

}  // namespace

Conditions conditions_of(const Call& call, const registry::Kernel& kernel) {
  if (call.cooperative) return {Reason::cooperative};
  if (call.attributes.size() > kMostAttributes) return {Reason::launch_attribute};
  if (!is_valid(call.shape, kernel)) return {Reason::launch_shape};
  if (!kernel.is_proved_for(call.shape.grid)) return {Reason::may_wait};

  const std::optional<device::Extent> required = required_cluster(kernel);
  device::Extent cluster = required.value_or(device::Extent{});
  for (const CUlaunchAttribute& attribute : call.attributes) {
    if (const Reason refusal = refusal_for(attribute); refusal != Reason::none) return {refusal};
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    cluster = {attribute.value.clusterDim.x, attribute.value.clusterDim.y, attribute.value.clusterDim.z};
  }
  const device::Extent grid = call.shape.grid;
  if (!fits(cluster, grid) || cluster != required.value_or(cluster) || grid.x % cluster.x != 0 ||
      grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    return {Reason::launch_shape};
  }
  return {.cluster = cluster,
          .carveout_percent = attribute_of(kernel, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1)};
}

CUresult launch_kernel(const Call& call) {
  const auto& [grid, block, shared_bytes] = call.shape;
  // The driver does not write to the attributes.
  auto* attributes = const_cast<CUlaunchAttribute*>(call.attributes.data());
  const CUlaunchConfig config{
      grid.x,  grid.y,       grid.z,      block.x,    block.y,
      block.z, shared_bytes, call.stream, attributes, static_cast<unsigned>(call.attributes.size())};
  return driver::api().cuLaunchKernelEx(&config, call.function, call.parameters, call.extra);
}

}  // namespace elastic::launch
