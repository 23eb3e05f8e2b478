// The launch functions and their checks.

#include <span>

#include "tests/support/fake_driver/control.h"
#include "tests/support/fake_driver/objects.h"

namespace fake {
namespace {

bool fits(Extent extent, Extent limit) {
  return extent.size() != 0 && extent.x <= limit.x && extent.y <= limit.y && extent.z <= limit.z;
}

void check_shape(const Launch& launch, const Function& function) {
  require(fits(launch.grid, {0x7FFFFFFF, 65535, 65535}) && fits(launch.block, {1024, 1024, 64}));
  require(launch.block.size() <= function.code.max_threads);
  require(launch.block.size() * function.code.registers <= 65536, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  require(std::int64_t{launch.dynamic_shared_bytes} <=
          function.attributes.at(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
  require(!launch.cooperative || launch.grid.size() <= kSms * (2048 / launch.block.size()),
          CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

Extent cluster_of(Extent grid, const Function& function, std::optional<Extent> asked) {
  constexpr std::uint64_t kLargestCluster = 8;
  const Extent required = function.code.cluster;
  const Extent cluster = asked.value_or(required.size() == 0 ? Extent{} : required);
  require(cluster.size() != 0 && cluster.size() <= kLargestCluster && (required.size() == 0 || cluster == required) &&
              grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0,
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  return cluster;
}

std::string_view packed_arguments(void** extra) {
  const char* buffer = nullptr;
  const std::size_t* bytes = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = static_cast<const std::size_t*>(extra[1]);
  }
  require(buffer != nullptr && bytes != nullptr);
  return {buffer, *bytes};
}

std::string arguments_of(const KernelCode& code, void** pointers, void** extra) {
  if (code.parameters.empty()) return {};
  require((pointers == nullptr) != (extra == nullptr));
  std::string arguments(code.parameters.back().offset + code.parameters.back().bytes, 0);
  const std::string_view packed = extra == nullptr ? "" : packed_arguments(extra);
  require(extra == nullptr || packed.size() == arguments.size(), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  for (std::size_t i = 0; i < code.parameters.size(); ++i) {
    const auto [offset, bytes] = code.parameters[i];
    arguments.replace(offset, bytes, extra == nullptr ? static_cast<const char*>(pointers[i]) : &packed[offset], bytes);
  }
  return arguments;
}

}  // namespace

Launch checked_launch(const CUlaunchConfig& config, const Function& function, void** pointers, void** extra) {
  Launch launch{.function = function.handle,
                .grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                .dynamic_shared_bytes = config.sharedMemBytes};
  std::optional<Extent> cluster;
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) launch.cooperative = attribute.value.cooperative != 0;
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    cluster = {attribute.value.clusterDim.x, attribute.value.clusterDim.y, attribute.value.clusterDim.z};
  }
  check_shape(launch, function);
  launch.cluster = cluster_of(launch.grid, function, cluster);
  launch.arguments = arguments_of(function.code, pointers, extra);
  return launch;
}

FAKE_STREAM_CALL(cuLaunchKernelEx, 11060,
                 (const CUlaunchConfig* config, CUfunction handle, void** pointers, void** extra),
                 (config, handle, pointers, extra)) {
  require(config != nullptr && (config->attrs != nullptr || config->numAttrs == 0));
  Stream& stream = stream_of(config->hStream);
  Launch launch = checked_launch(*config, function_in(*stream.context, handle), pointers, extra);
  launch.green = stream.green;
  launch.settings = stream.settings;
  for (const CUlaunchAttribute& own : std::span(config->attrs, config->numAttrs))
    launch.settings.set(own.id, own.value);
  if (!stream.capture) return run(launch, stream);
  require(stream.capture->is_valid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  stream.capture->launches.push_back(std::move(launch));
}

#define SHAPE_PARAMETERS                                                                                   \
  unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, \
      unsigned shared, CUstream stream
#define SHAPE grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream

FAKE_STREAM_CALL(cuLaunchKernel, 4000, (CUfunction function, SHAPE_PARAMETERS, void** pointers, void** extra),
                 (function, SHAPE, pointers, extra)) {
  const CUlaunchConfig config{SHAPE};
  body_cuLaunchKernelEx(&config, function, pointers, extra);
}

FAKE_STREAM_CALL(cuLaunchCooperativeKernel, 9000, (CUfunction function, SHAPE_PARAMETERS, void** pointers),
                 (function, SHAPE, pointers)) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  const CUlaunchConfig config{SHAPE, &cooperative, 1};
  body_cuLaunchKernelEx(&config, function, pointers, nullptr);
}

// A later driver's function of the same name, with other parameters.
FAKE_CALL(cuLaunchKernel_v99, kFutureVersion, (int* version), (version)) { *version = kFutureVersion; }

}  // namespace fake
