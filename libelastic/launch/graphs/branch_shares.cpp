#include "launch/graphs/branch_shares.h"

#include <algorithm>
#include <utility>

#include "driver/graph_api.h"

namespace elastic::launch {
namespace {

using driver::api;

/// If none of a trial's replays could be timed, it gets more after so many times their number.
constexpr std::uint32_t kBurstsBetweenVainOnes = 32;

constinit std::atomic<std::uint64_t> graphs{0};

}  // namespace

BranchShares::BranchShares(std::shared_ptr<registry::Context> context, GraphCopy& graph_copy)
    : context_(std::move(context)), id_(++graphs), nodes_(graph_copy.branches().count) {
  for (std::size_t index = 0; index < graph_copy.nodes().size(); ++index) {
    const KernelNode& node = graph_copy.nodes()[index];
    if (const auto branch = graph_copy.branches().of_node[index])
      nodes_[*branch].push_back({node.kernel, node.shape()});
  }
}

BranchShares::~BranchShares() {
  for (const Place& place : places_) {
    for (CUevent event : place.events) {
      if (event != nullptr && context_->alive) driver::api().cuEventDestroy(event);
    }
  }
}

void BranchShares::set(const Setting& setting) {
  const std::lock_guard lock(mutex_);
  setting_ = setting;
}

const std::optional<Layout>& BranchShares::next(bool is_alone) {
  std::unique_lock lock(mutex_);
  const Setting setting = setting_;
  lock.unlock();
  const std::uint32_t under_way = added_ - collected_;
  if (under_way == 0 && (added_ != laps_before_burst_ || in_burst_ > kBurstsBetweenVainOnes * setting.most_laps)) {
    in_burst_ = 0;
    laps_before_burst_ = added_;
  }
  if (setting.wanted == setting.best) in_burst_ = 0;
  const Assignments& assignments = is_alone && in_burst_++ < setting.most_laps ? setting.wanted : setting.best;
  // The first replay of a layout uploads it.
  const bool is_new = assignments != assignments_;
  if (is_new) lay_out(assignments);
  if (is_alone) ++replays_;
  wants_lap_ = is_alone && !is_new && assignments == setting.wanted &&
               under_way < std::min(setting.most_laps, kMostLaps) && ++since_lap_ >= setting.replays_per_lap;
  if (wants_lap_) places_[added_ % kMostLaps].lap = {assignments, setting.replays_per_lap};
  return layout_;
}

void BranchShares::lay_out(const Assignments& assignments) {
  assignments_ = assignments;
  layout_.reset();
  if (std::ranges::none_of(assignments, &plan::Assignment::is_elastic)) return;
  const driver::RelaxedCapture relaxed;
  const driver::ContextScope scope(context_->handle);
  layout_ = {.by_branch = true};
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    if (assignments[i].is_elastic())
      layout_->lanes[i] = {assignments[i], context_->workspace->constant_table(assignments[i].share)};
  }
}

bool BranchShares::begin_lap(const registry::Stream& stream, CUstream handle) {
  if (!std::exchange(wants_lap_, false) || !stream.has_room_for_lap(handle)) return false;
  std::array<CUevent, 2>& events = places_[added_ % kMostLaps].events;
  if (events[1] == nullptr) {
    const driver::RelaxedCapture relaxed;
    const driver::ContextScope scope(context_->handle);
    if (!scope || !driver::ensure_event(events[0], CU_EVENT_DEFAULT) ||
        !driver::ensure_event(events[1], CU_EVENT_DEFAULT))
      return false;
  }
  return api().cuEventRecord(events[0], handle) == CUDA_SUCCESS;
}

void BranchShares::end_lap(CUstream handle) {
  if (api().cuEventRecord(places_[added_ % kMostLaps].events[1], handle) != CUDA_SUCCESS) return;
  since_lap_ = 0;
  ++added_;
}

std::vector<BranchShares::Lap> BranchShares::collect() {
  std::vector<Lap> laps;
  for (; collected_ != added_; ++collected_) {
    const Place& place = places_[collected_ % kMostLaps];
    float milliseconds = 0;
    const CUresult status = api().cuEventElapsedTime(&milliseconds, place.events[0], place.events[1]);
    if (status == CUDA_ERROR_NOT_READY) break;
    if (status != CUDA_SUCCESS) continue;
    laps.push_back(place.lap);
    laps.back().time =
        std::max<measure::GpuTime>(std::chrono::duration<double, std::milli>(milliseconds), measure::GpuTime(1));
  }
  return laps;
}

}  // namespace elastic::launch
