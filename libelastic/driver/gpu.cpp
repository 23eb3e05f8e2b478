#include "driver/gpu.h"

#include <algorithm>
#include <array>

#include "driver/api.h"

namespace elastic::driver {
namespace {

std::string spell(const char* kind, const CUuuid& uuid) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = kind;
  for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
    text += {kDigits[byte >> 4], kDigits[byte & 15]};
  }
  return text;
}

struct Uuids {
  std::string own;
  std::string parent;
};

Result<Uuids> uuids_of(CUdevice device) {
  CUuuid parent{};
  CUuuid own{};
  CUresult status = api().cuDeviceGetUuid(&parent, device);
  if (status == CUDA_SUCCESS) status = api().cuDeviceGetUuid_v2(&own, device);
  if (auto checked = check(status, "reading the device's attributes"); !checked) return checked.error();
  return Uuids{spell(std::ranges::equal(own.bytes, parent.bytes) ? "GPU" : "MIG", own), spell("GPU", parent)};
}

}  // namespace

bool is_under_mps(CUdevice device) {
  // CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which headers before CUDA 12.3 lack.
  constexpr auto kAttribute = static_cast<CUdevice_attribute>(133);
  int value = 0;
  return api().cuDeviceGetAttribute(&value, kAttribute, device) == CUDA_SUCCESS && value != 0;
}

Result<std::string> uuid_of(CUdevice device) {
  const Result<Uuids> uuids = uuids_of(device);
  if (!uuids) return uuids.error();
  return uuids->own;
}

Result<Gpu> describe_current_gpu() {
  Gpu gpu;
  CUresult status = api().cuCtxGetDevice(&gpu.device);
  const auto read = [&](CUdevice_attribute attribute) {
    int value = 0;
    if (status == CUDA_SUCCESS) status = api().cuDeviceGetAttribute(&value, attribute, gpu.device);
    return static_cast<std::uint32_t>(value);
  };
  gpu.architecture = 10 * read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  gpu.architecture += read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  gpu.sms = read(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  gpu.threads_per_sm = read(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  gpu.registers_per_sm = read(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  gpu.shared_bytes_per_sm = read(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  gpu.shared_bytes_per_block = read(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  gpu.reserved_shared_bytes = read(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  int lowest_priority = 0;
  if (status == CUDA_SUCCESS) status = api().cuCtxGetStreamPriorityRange(&lowest_priority, &gpu.highest_priority);
  std::array<char, 256> name{};
  if (status == CUDA_SUCCESS) status = api().cuDeviceGetName(name.data(), name.size() - 1, gpu.device);
  gpu.name = name.data();
  if (auto checked = check(status, "reading the device's attributes"); !checked) return checked.error();
  const Result<Uuids> uuids = uuids_of(gpu.device);
  if (!uuids) return uuids.error();
  gpu.uuid = uuids->own;
  gpu.parent_uuid = uuids->parent;
  gpu.is_under_mps = is_under_mps(gpu.device);
  return gpu;
}

Result<Footprint> footprint_of(CUfunction function) {
  CUresult status = CUDA_SUCCESS;
  const auto read = [&](CUfunction_attribute attribute) {
    int value = 0;
    if (status == CUDA_SUCCESS) status = api().cuFuncGetAttribute(&value, attribute, function);
    return static_cast<std::uint32_t>(value);
  };
  const Footprint footprint{.registers = read(CU_FUNC_ATTRIBUTE_NUM_REGS),
                            .static_shared_bytes = read(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                            .local_bytes = read(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
                            .max_threads = read(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)};
  if (auto checked = check(status, "reading a function's attributes"); !checked) return checked.error();
  return footprint;
}

}  // namespace elastic::driver
