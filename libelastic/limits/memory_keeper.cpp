#include "limits/memory_keeper.h"

#include "driver/api.h"
#include "driver/gpu.h"
#include "support/log.h"

namespace elastic::limits {

MemoryKeeper::MemoryKeeper(const Options& options, const driver::MemoryApi& api)
    : options_(options),
      api_(api),
      pools_(api_),
      graphs_(api_, [this](CUdevice device) { return account_of(device); }) {}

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

void MemoryKeeper::trim() {
  const driver::RelaxedCapture relaxed;
  pools_.trim();
  graphs_.trim();
}

}  // namespace elastic::limits
