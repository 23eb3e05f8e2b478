#include "limits/memory_keeper.h"

#include <thread>

#include "driver/api.h"
#include "driver/gpu.h"
#include "support/log.h"

namespace elastic::limits {

MemoryKeeper::MemoryKeeper(const Options& options, registry::Registry& registry, const driver::MemoryApi& api)
    : registry_(registry), options_(options), api_(api), pools_(api_), graphs_(api_, [this](CUdevice device) {
        return account_of(device);
      }) {}

Account* MemoryKeeper::account_of(CUdevice device) {
  const std::lock_guard lock(mutex_);
  if (const auto found = accounts_.find(device); found != accounts_.end()) return found->second;
  const Result<std::string> uuid = driver::uuid_of(device);
  std::size_t capacity = 0;
  if (!uuid) return nullptr;
  if (const Result<> read = driver::check(api_.cuDeviceTotalMem(&capacity, device), "reading the GPU's size"); !read) {
    log::insist_once("capacity", concat("the memory limit may not hold: ", read.error().message));
    return nullptr;
  }
  Account& account = Account::of(*uuid, options_);
  account.set_capacity(capacity);
  return accounts_[device] = &account;
}

void MemoryKeeper::add_pool(CUmemoryPool pool, const CUmemLocation& location, CUmemAllocationType type) {
  if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) return pools_.add(pool, account_of(location.id));
  // Managed memory counts wherever it is. As an unknown pool's, it goes to the GPU that first asks for it.
  if (type == CU_MEM_ALLOCATION_TYPE_PINNED) pools_.add(pool, nullptr);
}

bool MemoryKeeper::trim() {
  const driver::RelaxedCapture relaxed;
  const bool pools_keep_more = pools_.trim();
  return graphs_.trim() || pools_keep_more;
}

/// For a bounded time, since that work may wait for this thread.
void MemoryKeeper::wait_for_queued_work() {
  const driver::RelaxedCapture relaxed;
  const std::shared_ptr<registry::Context> context = registry_.current_context();
  CUevent event = nullptr;
  if (const auto paused = registry_.pause_own_threads(); paused && context && registry_.is_usable(*context))
    driver::record_all_work(context->handle, event);
  if (event == nullptr) return;
  const Clock::time_point deadline = Clock::now() + registry::kLongestHold;
  const auto has_passed = [&] { return driver::api().cuEventQuery(event) != CUDA_ERROR_NOT_READY; };
  while (!has_passed() && Clock::now() < deadline) std::this_thread::sleep_for(std::chrono::microseconds(100));
  // A pool may keep what was freed until the host has waited for that.
  if (has_passed()) driver::api().cuEventSynchronize(event);
  driver::forget_all_work(event);
}

}  // namespace elastic::limits
