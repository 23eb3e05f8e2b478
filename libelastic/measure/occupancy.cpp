#include "measure/occupancy.h"

#include <cuda_occupancy.h>

#include <algorithm>

namespace elastic::measure {
namespace {

constexpr int kWarpSize = 32;

cudaOccDeviceProp properties_of(const driver::Gpu& gpu) {
  cudaOccDeviceProp properties;
  properties.computeMajor = static_cast<int>(gpu.architecture / 10);
  properties.computeMinor = static_cast<int>(gpu.architecture % 10);
  properties.maxThreadsPerBlock = 1024;
  properties.maxThreadsPerMultiprocessor = static_cast<int>(gpu.threads_per_sm);
  properties.regsPerBlock = properties.regsPerMultiprocessor = static_cast<int>(gpu.registers_per_sm);
  properties.warpSize = kWarpSize;
  properties.sharedMemPerBlock = std::size_t{48} << 10;
  properties.sharedMemPerMultiprocessor = gpu.shared_bytes_per_sm;
  properties.numSms = static_cast<int>(gpu.sms);
  properties.sharedMemPerBlockOptin = gpu.shared_bytes_per_block;
  properties.reservedSharedMemPerBlock = gpu.reserved_shared_bytes;
  return properties;
}

std::string_view name_of_limit(unsigned factors) {
  if ((factors & OCC_LIMIT_WARPS) != 0) return "threads";
  if ((factors & OCC_LIMIT_REGISTERS) != 0) return "registers";
  if ((factors & OCC_LIMIT_SHARED_MEMORY) != 0) return "shared_memory";
  return "blocks";
}

}  // namespace

plan::Resources resources_of_sm(const driver::Gpu& gpu) {
  const cudaOccDeviceProp properties = properties_of(gpu);
  int slots = device::kMaxBlocksPerSm;
  cudaOccMaxBlocksPerMultiprocessor(&slots, &properties);
  return {gpu.threads_per_sm, gpu.registers_per_sm, gpu.shared_bytes_per_sm, static_cast<std::uint32_t>(slots)};
}

Occupancy occupancy_of(const driver::Gpu& gpu, const driver::Footprint& footprint, const Demand& demand) {
  const cudaOccDeviceProp properties = properties_of(gpu);
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = properties.maxThreadsPerBlock;
  function.numRegs = static_cast<int>(footprint.registers);
  function.sharedSizeBytes = footprint.static_shared_bytes;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = demand.dynamic_shared_bytes;
  function.numBlockBarriers = 1;
  cudaOccDeviceState state;
  state.carveoutConfig = demand.carveout_percent;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &function, &state, static_cast<int>(demand.threads),
                                              demand.dynamic_shared_bytes) != CUDA_OCC_SUCCESS) {
    return {};
  }
  return {static_cast<std::uint32_t>(result.activeBlocksPerMultiprocessor),
          name_of_limit(result.limitingFactors),
          {(demand.threads + kWarpSize - 1) / kWarpSize * kWarpSize,
           static_cast<std::uint32_t>(result.allocatedRegistersPerBlock),
           static_cast<std::uint32_t>(result.allocatedSharedMemPerBlock), 1}};
}

std::uint32_t register_limit_for(const driver::Gpu& gpu, driver::Footprint footprint, const Demand& demand) {
  const std::uint32_t blocks = occupancy_of(gpu, footprint, demand).blocks_per_sm;
  do {
    ++footprint.registers;
  } while (footprint.registers <= kMostRegisters && occupancy_of(gpu, footprint, demand).blocks_per_sm == blocks);
  return footprint.registers - 1;
}

void record_occupancy(registry::Tally& tally, report::Source source, const driver::Gpu& gpu,
                      const driver::Footprint& footprint, const Demand& demand) {
  const Occupancy occupancy = occupancy_of(gpu, footprint, demand);
  const std::uint32_t warps = (demand.threads + kWarpSize - 1) / kWarpSize;
  const std::lock_guard lock(tally.mutex);
  if (tally.occupancy && tally.occupancy->source > source) return;
  tally.occupancy = {.source = source,
                     .blocks_per_sm = occupancy.blocks_per_sm,
                     .fraction = static_cast<double>(occupancy.blocks_per_sm * warps * kWarpSize) / gpu.threads_per_sm,
                     .limited_by = occupancy.limited_by,
                     .registers = footprint.registers,
                     .shared_bytes = footprint.static_shared_bytes + demand.dynamic_shared_bytes,
                     .block_threads = demand.threads};
}

}  // namespace elastic::measure
