#include "launch/workspace/partitions.h"

#include <algorithm>

#include "driver/api.h"
#include "support/log.h"
#include "support/text.h"

namespace elastic::launch {

using driver::api;
using driver::check;

Partition::Lane* Partition::lane(std::uint32_t slot, CUcontext primary) {
  Lane& lane = lanes_[slot];
  may_be_busy_ = true;
  if (lane.stream != nullptr) return &lane;
  const driver::ContextScope scope(primary);
  if (!scope || !driver::ensure_event(lane.event)) return nullptr;
  return api().cuGreenCtxStreamCreate(&lane.stream, green_, CU_STREAM_NON_BLOCKING, 0) == CUDA_SUCCESS ? &lane
                                                                                                       : nullptr;
}

Result<> Partition::open(device::Share share, std::span<CUdevResource> groups, CUdevice device) {
  CUdevResourceDesc description = nullptr;
  CUcontext context = nullptr;
  CUresult status = api().cuDevResourceGenerateDesc(&description, groups.data(), static_cast<unsigned>(groups.size()));
  if (status == CUDA_SUCCESS)
    status = api().cuGreenCtxCreate(&green_, description, device, CU_GREEN_CTX_DEFAULT_STREAM);
  if (status == CUDA_SUCCESS) status = api().cuCtxFromGreenCtx(&context, green_);
  if (status != CUDA_SUCCESS) {
    close();
    return check(status, "creating a green context");
  }
  *context_ = context;
  range_ = range_of(share);
  return {};
}

void Partition::close() {
  range_ = 0;
  last_wanted_ = 0;
  for (Lane& lane : lanes_) {
    if (lane.is_busy) api().cuEventSynchronize(lane.event);
    if (lane.stream != nullptr) api().cuStreamDestroy(lane.stream);
    lane = {.event = lane.event};
  }
  if (green_ != nullptr) api().cuGreenCtxDestroy(std::exchange(green_, nullptr));
}

bool Partition::is_busy() {
  if (!may_be_busy_) return false;
  const driver::RelaxedCapture relaxed;
  for (Lane& lane : lanes_) lane.is_busy = lane.is_busy && api().cuEventQuery(lane.event) == CUDA_ERROR_NOT_READY;
  return may_be_busy_ = std::ranges::any_of(lanes_, &Lane::is_busy);
}

Partition* Partitions::find(device::Share share) {
  auto* found = std::ranges::find_if(partitions_, [share](const Partition& each) { return each.is_for(share); });
  return found == partitions_.end() ? nullptr : found;
}

bool Partitions::has_room_for(std::span<const device::Share> shares) const {
  const auto is_of_use = [shares](const Partition& each) {
    return !each.is_pinned() || std::ranges::any_of(shares, [&](device::Share share) { return each.is_for(share); });
  };
  return std::ranges::count_if(partitions_, is_of_use) >= std::ssize(shares);
}

bool Partitions::has_all(std::span<const device::Share> shares) {
  return std::ranges::all_of(shares, [this](device::Share share) { return find(share) != nullptr; });
}

bool Partitions::provide(std::span<const device::Share> shares, CUdevice device, registry::SpareMemory& memory) {
  ++requests_;
  for (const device::Share share : shares) {
    if (Partition* partition = find(share)) partition->last_wanted_ = requests_;
  }
  return std::ranges::all_of(shares, [&](device::Share share) {
    const Result<> added = find(share) == nullptr ? add(share, device, memory) : Result<>();
    if (!added) log::warn_once("partition", concat("no kernel runs in a partition: ", added.error().message));
    return static_cast<bool>(added);
  });
}

/// The smallest groups are worth their price, which is clusters of at most two blocks: a kernel with a block for each
/// SM loses a third of a partition that is just short of half the GPU.
Result<> Partitions::split(CUdevice device) {
  CUdevResource whole{};
  if (auto read = check(api().cuDeviceGetDevResource(device, &whole, CU_DEV_RESOURCE_TYPE_SM), "reading the GPU's SMs");
      !read) {
    return read;
  }
  std::vector<CUdevResource> groups(whole.sm.smCount);
  CUdevResource rest{};
  unsigned count = whole.sm.smCount;
  const CUresult status = api().cuDevSmResourceSplitByCount(
      groups.data(), &count, &whole, &rest, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, plan::kPartitionStep);
  if (status != CUDA_SUCCESS) return check(status, "splitting the GPU's SMs");
  groups.resize(count);
  if (rest.type == CU_DEV_RESOURCE_TYPE_SM && rest.sm.smCount != 0) groups.push_back(rest);
  groups_ = std::move(groups);
  return {};
}

Result<> Partitions::add(device::Share share, CUdevice device, registry::SpareMemory& memory) {
  if (Result<> done = groups_.empty() ? split(device) : Result<>(); !done) return done;
  const auto group_from = [this](std::uint32_t sm) {
    auto group = groups_.begin();
    for (std::uint32_t reached = 0; group != groups_.end() && reached < sm; ++group) reached += group->sm.smCount;
    return group;
  };
  const std::span groups(group_from(share.first_sm), group_from(share.first_sm + share.sms));
  if (groups.empty()) return Error{concat("the GPU has no group of ", share.sms, " SMs")};

  auto* unused = std::ranges::find(partitions_, false, &Partition::has_memory_);
  const bool is_short = unused != partitions_.end() && !memory.take(registry::SpareMemory::kPartitionBytes);
  if (unused != partitions_.end() && !is_short) unused->has_memory_ = true;
  Partition* oldest = nullptr;
  for (Partition& partition : partitions_) {
    if (!partition.has_memory_ || partition.last_wanted_ == requests_ || partition.is_pinned()) continue;
    if (oldest == nullptr || partition.last_wanted_ < oldest->last_wanted_) oldest = &partition;
  }
  if (oldest == nullptr) return is_short ? Error{"the program has left too little device memory"} : Result<>();
  const std::lock_guard lock(oldest->mutex);
  oldest->close();
  oldest->last_wanted_ = requests_;
  return oldest->open(share, groups, device);
}

void Partitions::close_all(const std::function<void()>& unpin) {
  bool has_any = false;
  for (Partition& partition : partitions_) {
    const std::lock_guard lock(partition.mutex);
    has_any = partition.range_.exchange(0) != 0 || has_any;
  }
  if (!has_any) return;
  const driver::RelaxedCapture relaxed;
  unpin();
  for (Partition& partition : partitions_) {
    const std::lock_guard lock(partition.mutex);
    partition.close();
  }
}

bool Partitions::is_busy() {
  return std::ranges::any_of(partitions_, [](Partition& partition) {
    const std::lock_guard lock(partition.mutex);
    return partition.is_busy();
  });
}

void Partitions::finish_before(CUstream stream) {
  for (Partition& partition : partitions_) {
    const std::lock_guard lock(partition.mutex);
    if (!partition.is_busy()) continue;
    for (const Partition::Lane& lane : partition.lanes_) {
      if (lane.is_busy) api().cuStreamWaitEvent(stream, lane.event, 0);
    }
  }
}

}  // namespace elastic::launch
