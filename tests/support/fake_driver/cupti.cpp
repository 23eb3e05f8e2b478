// A fake libcupti: concurrent-kernel records of what ends in the fake driver.

#include "tests/support/fake_driver/cupti.h"

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/fake_driver/control.h"
#include "tests/support/fake_driver/record.h"

namespace {

using fake::Activity;

struct State {
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::mutex mutex;
  std::set<std::string> names;
  std::vector<Activity> activities;
};

State& state() { return fake::forever<State>(); }

void observe(const fake::KernelRun& run) {
  const std::lock_guard lock(state().mutex);
  Activity& activity = state().activities.emplace_back();
  activity.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  activity.name = state().names.emplace(run.name).first->c_str();
  activity.gridX = static_cast<std::int32_t>(run.grid.x);
  activity.gridY = static_cast<std::int32_t>(run.grid.y);
  activity.gridZ = static_cast<std::int32_t>(run.grid.z);
  activity.blockX = static_cast<std::int32_t>(run.block.x);
  activity.blockY = static_cast<std::int32_t>(run.block.y);
  activity.blockZ = static_cast<std::int32_t>(run.block.z);
  activity.registersPerThread = static_cast<std::uint16_t>(run.registers);
  activity.staticSharedMemory = static_cast<std::int32_t>(run.static_shared_bytes);
  activity.dynamicSharedMemory = static_cast<std::int32_t>(run.dynamic_shared_bytes);
  activity.deviceId = static_cast<std::uint32_t>(run.device);
  const char* stretch = std::getenv("FAKE_CUPTI_STRETCH");
  const std::uint64_t factor = stretch == nullptr ? 1 : std::stoull(stretch);
  activity.start = factor * run.start_nanoseconds;
  activity.end = factor * run.end_nanoseconds;
}

CUptiResult observe_with(CUpti_ActivityKind kind, fake::KernelObserver observer) {
  if (kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) return CUPTI_ERROR_NOT_COMPATIBLE;
  return fakeObserveKernels(observer) == CUDA_SUCCESS ? CUPTI_SUCCESS : CUPTI_ERROR_UNKNOWN;
}

}  // namespace

std::vector<Activity>& fake::flushed_activities() { return forever<std::vector<Activity>>(); }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  fake::Record("cupti_client").write();
  state().request = request;
  state().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return observe_with(kind, observe); }

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return observe_with(kind, nullptr); }

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  if (state().request == nullptr) return CUPTI_ERROR_INVALID_OPERATION;
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t most_records = 0;
  state().request(&buffer, &size, &most_records);
  std::unique_lock lock(state().mutex);
  const std::vector<Activity>& activities = fake::flushed_activities() = std::exchange(state().activities, {});
  lock.unlock();
  const std::size_t filled = std::min(activities.size(), size / sizeof(Activity)) * sizeof(Activity);
  if (filled != 0) std::memcpy(buffer, activities.data(), filled);
  state().complete(nullptr, 0, buffer, size, filled);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t filled, CUpti_Activity** record) {
  std::uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Activity);
  if (next >= buffer + filled) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
