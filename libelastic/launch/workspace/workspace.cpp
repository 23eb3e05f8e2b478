#include "launch/workspace/workspace.h"

#include <algorithm>

#include "device/job.h"
#include "driver/api.h"

namespace elastic::launch {
namespace {

using device::ShareTable;
using driver::api;

}  // namespace

Result<std::shared_ptr<Workspace>> Workspace::create(const driver::Gpu& gpu) {
  std::shared_ptr<Workspace> workspace(new Workspace);
  workspace->sms_ = gpu.sms;
  workspace->highest_priority_ = gpu.highest_priority;
  if (auto allocated = workspace->allocate(); !allocated) return allocated.error();
  return workspace;
}

Result<> Workspace::allocate() {
  constexpr std::size_t kJobBytes = (kJobs + GraphJobs::kCount) * sizeof(device::Job);
  constexpr std::size_t kTableBytes = kAllTables * sizeof(ShareTable);
  void* pinned = nullptr;
  // The likeliest failure comes first, so that it leaves nothing behind.
  CUresult status = api().cuMemAlloc(&memory_, kJobBytes + kTableBytes);
  if (status == CUDA_SUCCESS) status = api().cuMemHostAlloc(&pinned, kTableBytes, 0);
  if (status == CUDA_SUCCESS)
    status = api().cuStreamCreateWithPriority(&control_, CU_STREAM_NON_BLOCKING, highest_priority_);
  if (status == CUDA_SUCCESS) status = api().cuEventCreate(&written_, CU_EVENT_DISABLE_TIMING);
  if (status == CUDA_SUCCESS) status = api().cuEventCreate(&constants_written_, CU_EVENT_DISABLE_TIMING);
  if (status == CUDA_SUCCESS) {
    const device::Share whole = device::whole_gpu(sms_);
    staged_ = static_cast<ShareTable*>(pinned);
    std::fill_n(staged_, kAllTables, device::make_table(whole, sms_));
    shares_.fill(whole);
    status = api().cuMemcpyHtoDAsync(table(0), staged_, kTableBytes, control_);
  }
  if (status == CUDA_SUCCESS) status = api().cuMemsetD8Async(memory_, 0, kJobBytes, control_);
  graph_jobs_.start_at(memory_ + kJobs * sizeof(device::Job));
  return driver::check(status, "setting up share tables");
}

CUdeviceptr Workspace::table(std::uint32_t index) const {
  return memory_ + (kJobs + GraphJobs::kCount) * sizeof(device::Job) + index * sizeof(ShareTable);
}

void Workspace::set_share(std::uint32_t index, device::Share share) {
  regrowths_[index].follow(share);
  if (shares_[index] == share) return;
  shares_[index] = share;
  changed_.set(index);
}

bool Workspace::flush() {
  if (writing_ && api().cuEventQuery(written_) == CUDA_ERROR_NOT_READY) return false;
  writing_ = changed_.any();
  if (!writing_) return true;
  // A table that a failed copy leaves behind costs speed only, and the next trial sees that.
  for (std::uint32_t index = 0; index < kTables; ++index) {
    if (!changed_[index]) continue;
    staged_[index] = device::make_table(shares_[index], sms_);
    api().cuMemcpyHtoDAsync(table(index), &staged_[index], sizeof(ShareTable), control_);
  }
  changed_.reset();
  api().cuEventRecord(written_, control_);
  return false;
}

void Workspace::regrow(std::uint32_t index) {
  if (!changed_[index]) regrowths_[index].send_helpers(table(index), written_);
}

std::uint32_t Workspace::constant_table(device::Share share, CUstream waiting) {
  const std::lock_guard lock(constants_mutex_);
  const auto place = static_cast<std::uint32_t>(std::ranges::find(constants_, share) - constants_.begin());
  if (place == kConstantTables) return kWholeTable;
  const std::uint32_t index = kWholeTable + 1 + place;
  if (place == constants_.size()) {
    staged_[index] = device::make_table(share, sms_);
    if (api().cuMemcpyHtoDAsync(table(index), &staged_[index], sizeof(ShareTable), control_) != CUDA_SUCCESS ||
        api().cuEventRecord(constants_written_, control_) != CUDA_SUCCESS) {
      return kWholeTable;
    }
    constants_.push_back(share);
    is_writing_constants_ = true;
  }
  if (waiting == nullptr || !is_writing_constants_) return index;
  const driver::RelaxedCapture relaxed;
  is_writing_constants_ = api().cuEventQuery(constants_written_) == CUDA_ERROR_NOT_READY;
  if (is_writing_constants_) api().cuStreamWaitEvent(waiting, constants_written_, 0);
  return index;
}

std::optional<CUdeviceptr> Workspace::job_of(registry::Stream& stream) {
  if (const std::uint32_t round = round_.load(); stream.lease.round != round) {
    if (leased_.load() >= kJobs) return std::nullopt;
    const std::uint32_t slot = leased_.fetch_add(1);
    if (slot >= kJobs) return std::nullopt;
    stream.lease = {round, slot};
  }
  return memory_ + stream.lease.slot * sizeof(device::Job);
}

const SideStream* Workspace::side_stream_of(registry::Stream& stream) {
  // Two streams never share one, or the one's slices would wait for the other's work.
  if (!job_of(stream) || stream.lease.slot >= kSideStreams) return nullptr;
  SideStream& side = side_streams_[stream.lease.slot];
  if (side.event != nullptr) return &side;
  const driver::ContextScope scope(stream.context->handle);
  if (!scope) return nullptr;
  if (side.stream == nullptr &&
      api().cuStreamCreateWithPriority(&side.stream, CU_STREAM_NON_BLOCKING, 0) != CUDA_SUCCESS) {
    return nullptr;
  }
  return api().cuEventCreate(&side.event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS ? &side : nullptr;
}

void Workspace::start_new_round() {
  ++round_;
  leased_ = 0;
}

}  // namespace elastic::launch
