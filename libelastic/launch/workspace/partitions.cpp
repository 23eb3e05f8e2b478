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

Result<> Partition::open(plan::SmRange range, std::span<CUdevResource> groups, CUdevice device) {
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
  range_ = key_of(range);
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

Partition* Partitions::find(plan::SmRange range) {
  auto* found = std::ranges::find_if(partitions_, [range](const Partition& each) { return each.is_for(range); });
  return found == partitions_.end() ? nullptr : found;
}

bool Partitions::has_room_for(std::span<const plan::SmRange> ranges) const {
  const auto is_of_use = [ranges](const Partition& each) {
    return !each.is_pinned() || std::ranges::any_of(ranges, [&](plan::SmRange range) { return each.is_for(range); });
  };
  return std::ranges::count_if(partitions_, is_of_use) >= std::ssize(ranges);
}

bool Partitions::has_all(std::span<const plan::SmRange> ranges) {
  return std::ranges::all_of(ranges, [this](plan::SmRange range) { return find(range) != nullptr; });
}

bool Partitions::provide(std::span<const plan::SmRange> ranges, CUdevice device, registry::SpareMemory& memory) {
  ++requests_;
  for (const plan::SmRange range : ranges) {
    if (Partition* partition = find(range)) partition->last_wanted_ = requests_;
  }
  return std::ranges::all_of(ranges, [&](plan::SmRange range) {
    const Result<> added = find(range) == nullptr ? add(range, device, memory) : Result<>();
    if (!added) log::warn_once("partition", concat("no kernel runs in a partition: ", added.error().message));
    return static_cast<bool>(added);
  });
}

Result<Partitions::Split> Partitions::split(CUdevice device, bool keeps_clusters) {
  CUdevResource whole{};
  if (auto read = check(api().cuDeviceGetDevResource(device, &whole, CU_DEV_RESOURCE_TYPE_SM), "reading the GPU's SMs");
      !read) {
    return read.error();
  }
  std::vector<CUdevResource> groups(whole.sm.smCount);
  CUdevResource rest{};
  unsigned count = whole.sm.smCount;
  const CUresult status = api().cuDevSmResourceSplitByCount(
      groups.data(), &count, &whole, &rest, keeps_clusters ? 0 : CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING,
      keeps_clusters ? plan::kClusterStep : plan::kPartitionStep);
  if (status != CUDA_SUCCESS) return check(status, "splitting the GPU's SMs").error();
  groups.resize(count);
  if (rest.type == CU_DEV_RESOURCE_TYPE_SM && rest.sm.smCount != 0) groups.push_back(rest);
  return Split{std::move(groups), count};
}

bool Partitions::Split::can_cut(plan::SmRange range) const {
  std::uint32_t all = 0;
  for (const CUdevResource& group : groups) all += group.sm.smCount;
  const std::size_t in_whole_groups = whole_groups * plan::kClusterStep;
  const std::uint32_t end = range.first + range.count;
  return range.first < in_whole_groups && (end <= in_whole_groups || end + plan::kPartitionStep > all);
}

Result<> Partitions::add(plan::SmRange range, CUdevice device, registry::SpareMemory& memory) {
  const auto make_split = [&](bool keeps_clusters) -> Result<> {
    if (!splits_[keeps_clusters ? 1 : 0].groups.empty()) return {};
    Result<Split> made = split(device, keeps_clusters);
    if (!made) return made.error();
    splits_[keeps_clusters ? 1 : 0] = *std::move(made);
    return {};
  };
  // The planner does not know how many whole groups this GPU has.
  const bool keeps_clusters = range.keeps_clusters && make_split(true) && splits_[1].can_cut(range);
  if (Result<> made = make_split(keeps_clusters); !made) return made;
  Split& all = splits_[keeps_clusters ? 1 : 0];
  const auto group_from = [&all](std::uint32_t sm) {
    std::size_t group = 0;
    for (std::uint32_t reached = 0; group < all.groups.size() && reached < sm; ++group)
      reached += all.groups[group].sm.smCount;
    return group;
  };
  const std::size_t first = group_from(range.first);
  const auto groups = std::span(all.groups).subspan(first, group_from(range.first + range.count) - first);
  if (groups.empty()) return Error{concat("the GPU has no group of ", range.count, " SMs")};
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
  oldest->largest_cluster_ = keeps_clusters ? plan::kClusterStep : plan::kPartitionStep;
  return oldest->open(range, groups, device);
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
