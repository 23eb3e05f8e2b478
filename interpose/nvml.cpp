#include "interpose/nvml.h"

#include <array>
#include <cstring>

#include "interpose/hook.h"
#include "interpose/loaded_object.h"

namespace elastic::interpose::nvml {
namespace {

constexpr const char* kLibrary = "libnvidia-ml.so.1";
constexpr int kSuccess = 0;
constexpr int kLibraryNotFound = 12;

struct Memory {
  unsigned long long total, free, used;
};

struct Memory2 {
  unsigned version;
  unsigned long long total, reserved, free, used;
};

/// Null if there is no limit.
limits::Account* account_of(const LoadedObject& library, void* device, std::uint64_t capacity) {
  static const Options& options = *new Options(load_options().options);
  const auto get_uuid = reinterpret_cast<int (*)(void*, char*, unsigned)>(library.find("nvmlDeviceGetUUID"));
  std::array<char, 96> uuid{};
  if (!options.limits.has_memory() || get_uuid == nullptr || get_uuid(device, uuid.data(), uuid.size()) != kSuccess)
    return nullptr;
  limits::Account& account = limits::Account::of(uuid.data(), options);
  account.suppose_capacity(capacity);
  return &account;
}

template <class Answer>
int ask(const char* symbol, void* device, Answer* answer) {
  const bool is_programs = !driver::is_inside();
  const driver::Inside inside;
  const LoadedObject library(kLibrary);
  void* next = is_programs ? driver::real_dlsym()(RTLD_NEXT, symbol) : nullptr;
  // Always, and last: it clears the error that a miss above leaves for dlerror.
  if (void* own = library.find(symbol); next == nullptr) next = own;
  const int status =
      next == nullptr ? kLibraryNotFound : reinterpret_cast<int (*)(void*, Answer*)>(next)(device, answer);
  if (status != kSuccess || !is_programs || !may_keep_accounts()) return status;
  try {
    if (limits::Account* account = account_of(library, device, answer->total)) {
      answer->total = std::min<std::uint64_t>(answer->total, account->limit_bytes());
      answer->free = std::min<std::uint64_t>(answer->free, account->bytes_left());
      answer->used = answer->total - answer->free;
      if constexpr (requires { answer->reserved; }) answer->reserved = 0;
    }
  } catch (const std::exception& error) {
    warn_of(error);
  }
  return status;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int nvmlDeviceGetMemoryInfo(void* device, void* answer) {
  return ask(__func__, device, static_cast<Memory*>(answer));
}

extern "C" __attribute__((visibility("default"))) int nvmlDeviceGetMemoryInfo_v2(void* device, void* answer) {
  return ask(__func__, device, static_cast<Memory2*>(answer));
}

bool is_hooked(const char* symbol) {
  return std::strcmp(symbol, "nvmlDeviceGetMemoryInfo") == 0 || std::strcmp(symbol, "nvmlDeviceGetMemoryInfo_v2") == 0;
}

void* stand_in_for(const char* symbol, void* found) {
  void* ours = reinterpret_cast<void*>(std::string_view(symbol).ends_with("_v2") ? nvmlDeviceGetMemoryInfo_v2
                                                                                 : nvmlDeviceGetMemoryInfo);
  if (found == nullptr) return nullptr;
  void* own = LoadedObject(kLibrary).find(symbol);
  // A program that probes for NVML must not find only us.
  if (found == ours) return own == nullptr ? nullptr : ours;
  return found == own && may_keep_accounts() ? ours : found;
}

}  // namespace elastic::interpose::nvml
