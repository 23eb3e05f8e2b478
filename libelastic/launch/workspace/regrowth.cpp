#include "launch/workspace/regrowth.h"

#include <algorithm>

#include "driver/api.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using driver::api;

// Fewer helpers than this part of the GPU's seats are not worth a launch.
constexpr std::uint32_t kOnePartIn = 32;

bool create_events(Regrowth::Launch& launch, CUcontext context) {
  if (launch.ended != nullptr) return true;
  const driver::ContextScope scope(context);
  return scope && driver::ensure_event(launch.begun) && driver::ensure_event(launch.ended);
}

}  // namespace

Regrowth::Entry Regrowth::begin(const Call& call, registry::Kernel& kernel, const registry::Form& form) {
  Entry entry;
  {
    const std::lock_guard lock(mutex_);
    if (queued_.size() == kMostLaunches) return entry;
    if (spare_.empty()) spare_.emplace_back();
    entry.splice(entry.end(), spare_, spare_.begin());
  }
  Launch& launch = entry.front();
  launch.workers = 0;
  if (!launch.arguments.save(call, form) || !create_events(launch, kernel.context->handle) ||
      api().cuEventRecord(launch.begun, call.stream) != CUDA_SUCCESS) {
    end(std::move(entry), call.stream);
    return {};
  }
  launch.kernel = kernel.shared_from_this();
  launch.function = form.function;
  return entry;
}

void Regrowth::end(Entry entry, CUstream stream) {
  Launch& launch = entry.front();
  const bool is_queued = launch.workers != 0 && api().cuEventRecord(launch.ended, stream) == CUDA_SUCCESS;
  if (!is_queued) launch.kernel.reset();
  const std::lock_guard lock(mutex_);
  std::list<Launch>& list = is_queued ? queued_ : spare_;
  list.splice(list.end(), entry);
}

std::uint32_t Regrowth::seats_for(const Launch& launch) const {
  return share_.sms * device::seats_for(share_.of_each, launch.record.occupancy);
}

void Regrowth::follow(device::Share share) {
  for (;;) {
    if (oldest_ == nullptr) {
      const std::lock_guard lock(mutex_);
      is_running_ = false;
      if (queued_.empty()) break;
      oldest_ = &queued_.front();
    }
    if (api().cuEventQuery(oldest_->ended) == CUDA_ERROR_NOT_READY) break;
    std::exchange(oldest_, nullptr)->kernel.reset();
    const std::lock_guard lock(mutex_);
    spare_.splice(spare_.end(), queued_, queued_.begin());
  }
  if (oldest_ != nullptr) {
    is_running_ = is_running_ || api().cuEventQuery(oldest_->begun) == CUDA_SUCCESS;
    if (is_running_) oldest_->workers = std::min(oldest_->workers, seats_for(*oldest_));
  }
  share_ = share;
}

void Regrowth::send_helpers(CUdeviceptr table, CUevent written) {
  if (!is_running_ || !oldest_->kernel->is_loaded()) return;
  Launch& launch = *oldest_;
  const std::uint32_t seats = seats_for(launch);
  if (seats <= launch.workers + launch.kernel->context->gpu.sms * launch.record.occupancy / kOnePartIn) return;
  CUstream stream = idle_stream_among(streams_);
  if (stream == nullptr || api().cuStreamWaitEvent(stream, written, 0) != CUDA_SUCCESS) return;
  device::LaunchRecord record = device::helpers_record(launch.record, table, seats);
  registry::Shape physical = launch.physical;
  physical.grid.x = seats - std::exchange(launch.workers, seats);
  if (launch_kernel({launch.function, physical, stream, launch.arguments.with(&record), nullptr,
                     launch.attributes.span()}) == CUDA_SUCCESS)
    log::debug(physical.grid.x, " helpers join ", launch.kernel->name());
}

CUstream idle_stream_among(std::span<CUstream> streams) {
  for (CUstream& stream : streams) {
    if (stream == nullptr && api().cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0) != CUDA_SUCCESS)
      return nullptr;
    if (api().cuStreamQuery(stream) == CUDA_SUCCESS) return stream;
  }
  return nullptr;
}

}  // namespace elastic::launch
