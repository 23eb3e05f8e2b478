#include "limits/graph_memory.h"

#include <algorithm>
#include <set>
#include <vector>

#include "driver/graph_api.h"

namespace elastic::limits {
namespace {

struct Nodes {
  std::vector<CUDA_MEM_ALLOC_NODE_PARAMS> allocations;
  std::multiset<CUdeviceptr> frees;
};

void collect(CUgraph graph, const driver::MemoryApi& api, Nodes& found) {
  const driver::GraphApi& graphs = driver::graph_api();
  std::size_t count = 0;
  if (!graphs.is_complete || graphs.cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return;
  std::vector<CUgraphNode> nodes(count);
  graphs.cuGraphGetNodes(graph, nodes.data(), &count);
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    graphs.cuGraphNodeGetType(node, &type);
    CUDA_MEM_ALLOC_NODE_PARAMS allocation{};  // NOLINT(bugprone-invalid-enum-default-initialization): it is filled in.
    CUdeviceptr freed = 0;
    CUgraph child = nullptr;
    if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC && api.cuGraphMemAllocNodeGetParams(node, &allocation) == CUDA_SUCCESS &&
        allocation.poolProps.location.type == CU_MEM_LOCATION_TYPE_DEVICE)
      found.allocations.push_back(allocation);
    if (type == CU_GRAPH_NODE_TYPE_MEM_FREE && api.cuGraphMemFreeNodeGetParams(node, &freed) == CUDA_SUCCESS)
      found.frees.insert(freed);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && graphs.cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS)
      collect(child, api, found);
  }
}

}  // namespace

/// Allocations whose lives do not overlap get the same addresses, and then count once.
std::map<CUdevice, GraphMemory::Need> GraphMemory::needs_of(CUgraph graph) const {
  Nodes nodes;
  collect(graph, api_, nodes);
  std::ranges::sort(nodes.allocations, {}, &CUDA_MEM_ALLOC_NODE_PARAMS::dptr);
  std::map<CUdevice, Need> needs;
  CUdeviceptr counted = 0;
  for (const CUDA_MEM_ALLOC_NODE_PARAMS& allocation : nodes.allocations) {
    Need& need = needs[allocation.poolProps.location.id];
    const CUdeviceptr start = std::max(counted, allocation.dptr);
    counted = std::max<CUdeviceptr>(counted, allocation.dptr + allocation.bytesize);
    need.bytes += counted - start;
    if (!nodes.frees.extract(allocation.dptr)) need.kept_bytes += allocation.bytesize;
  }
  return needs;
}

std::uint64_t GraphMemory::reserved_on(CUdevice device) const {
  const driver::RelaxedCapture relaxed;
  cuuint64_t bytes = 0;
  api_.cuDeviceGetGraphMemAttribute(device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &bytes);
  return bytes;
}

void GraphMemory::learn(CUgraphExec executable, CUgraph graph, bool frees_on_launch) {
  std::map<CUdevice, Need> needs = needs_of(graph);
  const std::lock_guard lock(mutex_);
  std::erase_if(needs, [&](const auto& need) {
    Account* account = account_of_(need.first);
    if (account != nullptr) devices_.try_emplace(need.first, Device{Charge(*account)});
    return account == nullptr;
  });
  if (needs.empty()) return;
  executables_[executable].needs = std::move(needs);
  executables_[executable].frees_on_launch |= frees_on_launch;
}

void GraphMemory::forget(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  executables_.erase(executable);
}

bool GraphMemory::admit(Use& use) {
  const std::lock_guard lock(mutex_);
  const auto found = executables_.find(use.executable);
  return found == executables_.end() || std::ranges::all_of(found->second.needs, [&](const auto& need) {
           Device& device = devices_.at(need.first);
           std::uint64_t& set_aside = use.set_aside[need.first];
           std::uint64_t& reusable = device.reusable_by_stream[use.stream];
           const std::uint64_t more = need.second.bytes - std::min(need.second.bytes, reusable);
           if (!device.charge.raise_to(device.charge.bytes() + more)) return false;
           for (std::uint64_t* bytes : {&reusable, &set_aside, &device.set_aside}) *bytes += more;
           return true;
         });
}

void GraphMemory::end(const Use& use, Outcome outcome) {
  if (use.set_aside.empty()) return;
  const std::lock_guard lock(mutex_);
  const auto found = executables_.find(use.executable);
  for (const auto& [ordinal, bytes] : use.set_aside) {
    Device& device = devices_.at(ordinal);
    std::uint64_t& reusable = device.reusable_by_stream[use.stream];
    if (outcome == Outcome::failed) reusable -= std::min(reusable, bytes);
    if (outcome == Outcome::launched && found != executables_.end()) {
      Need& need = found->second.needs[ordinal];
      reusable -= std::min(reusable, need.kept_bytes);
      // Its next launch takes the same memory again.
      if (found->second.frees_on_launch) need = {need.bytes - std::min(need.bytes, need.kept_bytes)};
    }
    device.set_aside -= bytes;
    settle(ordinal, device);
  }
}

/// The driver may or may not have taken yet what other threads have set aside.
void GraphMemory::settle(CUdevice ordinal, Device& device) const {
  const std::uint64_t reserved = reserved_on(ordinal);
  device.charge.set(std::clamp(device.charge.bytes(), reserved, reserved + device.set_aside));
}

void GraphMemory::refresh() {
  const std::lock_guard lock(mutex_);
  for (auto& [ordinal, device] : devices_) {
    const std::uint64_t before = device.charge.bytes();
    settle(ordinal, device);
    if (device.charge.bytes() < before) device.reusable_by_stream.clear();
  }
}

bool GraphMemory::trim() {
  std::unique_lock lock(mutex_);
  std::vector<CUdevice> ordinals;
  ordinals.reserve(devices_.size());
  for (const auto& [ordinal, device] : devices_) ordinals.push_back(ordinal);
  lock.unlock();
  for (const CUdevice ordinal : ordinals) api_.cuDeviceGraphMemTrim(ordinal);
  refresh();
  lock.lock();
  return std::ranges::any_of(devices_, [](const auto& each) { return each.second.charge.bytes() != 0; });
}

}  // namespace elastic::limits
