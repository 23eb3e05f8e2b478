#include <atomic>
#include <cstdio>
#include <utility>
#include <vector>

#include "tests/preload/programs/arguments.h"
#include "tests/preload/programs/program.h"

// cuda.h gives a program one form of each or the other.
extern "C" {
decltype(cuLaunchKernel) cuLaunchKernel_ptsz;
decltype(cuLaunchKernelEx) cuLaunchKernelEx_ptsz;
}

namespace program {
namespace {

Extent extent_option(const std::string& name, const std::string& otherwise) {
  Extent extent;
  // NOLINTNEXTLINE(cert-err34-c): missing sides stay 1.
  std::sscanf(option(name, otherwise).c_str(), "%u,%u,%u", &extent.x, &extent.y, &extent.z);
  return extent;
}

std::vector<CUlaunchAttribute> attributes_of(const Launch& launch) {
  std::vector<CUlaunchAttribute> attributes;
  const auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
    return attributes.emplace_back(CUlaunchAttribute{.id = id}).value;
  };
  if (launch.cluster.size() != 1) {
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {launch.cluster.x, launch.cluster.y, launch.cluster.z};
  }
  if (option("attribute") == "cooperative") add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
  if (option("attribute") == "dependent") {
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
  }
  return attributes;
}

}  // namespace

Launch::Launch(const Code& code, std::string name)
    : kernel(std::move(name)),
      function(code.function(kernel)),
      grid(extent_option("grid", "4096")),
      block(extent_option("block", "256")),
      cluster(extent_option("cluster", "1")),
      shared_bytes(number_option("shared", 0)),
      entry(option("entry", "cuLaunchKernel")),
      form_of_arguments(option("arguments", "pointers")) {}

CUresult Launch::run(CUstream stream) const {
  return static_cast<CUresult>(run_by([&](unsigned tag) { return run_quietly(stream, tag); }));
}

int Launch::run_by(const std::function<int(unsigned tag)>& submit) const {
  static std::atomic<unsigned> last_tag = number_option("last_tag", 0);
  const unsigned tag = ++last_tag;
  const int status = submit(tag);
  std::printf("{\"tag\": %u, \"kernel\": \"%s\", \"grid\": [%u, %u, %u], \"block\": [%u, %u, %u], \"status\": %d}\n",
              tag, kernel.c_str(), grid.x, grid.y, grid.z, block.x, block.y, block.z, status);
  return status;
}

CUresult Launch::run_quietly(CUstream stream, unsigned tag) const {
  Arguments arguments{tag};
  auto each = arguments.pointers();
  std::size_t bytes = form_of_arguments == "short_extra" ? sizeof arguments - 8 : sizeof arguments;
  std::array packed = {CU_LAUNCH_PARAM_BUFFER_POINTER, static_cast<void*>(&arguments), CU_LAUNCH_PARAM_BUFFER_SIZE,
                       static_cast<void*>(&bytes), CU_LAUNCH_PARAM_END};
  void** pointers = form_of_arguments == "pointers" || form_of_arguments == "both" ? each.data() : nullptr;
  void** extra = form_of_arguments.ends_with("extra") || form_of_arguments == "both" ? packed.data() : nullptr;

  if (entry == "cuLaunchCooperativeKernel") {
    return cuLaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream,
                                     pointers);
  }
  const bool per_thread = entry.ends_with("_ptsz");
  if (!entry.starts_with("cuLaunchKernelEx")) {
    const auto launch = per_thread ? cuLaunchKernel_ptsz : cuLaunchKernel;
    return launch(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream, pointers, extra);
  }
  std::vector<CUlaunchAttribute> attributes = attributes_of(*this);
  const CUlaunchConfig config{
      grid.x,  grid.y,       grid.z, block.x,           block.y,
      block.z, shared_bytes, stream, attributes.data(), static_cast<unsigned>(attributes.size())};
  return (per_thread ? cuLaunchKernelEx_ptsz : cuLaunchKernelEx)(&config, function, pointers, extra);
}

}  // namespace program
