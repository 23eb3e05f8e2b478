// The way in: the lock, injected errors, and the table behind cuGetProcAddress.

#include "tests/support/fake_driver/entry.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "tests/support/fake_driver/objects.h"
#include "tests/support/fake_driver/record.h"

namespace fake {
namespace {

constexpr int kFirstWithPerThreadStreams = 7000;

constinit std::mutex lock;
constinit thread_local const Entry* current_entry = nullptr;
constinit bool is_forked_child = false;

std::vector<const Entry*>& entries() { return forever<std::vector<const Entry*>>(); }

/// FAKE_CUDA_FAIL: "N" is the N-th call, "NAME" every call of a function, and "NAME:N" its N-th.
class Injection {
 public:
  Injection() {
    const std::string text = setting("FAKE_CUDA_FAIL");
    is_on_ = !text.empty();
    if (text.starts_with("cu")) name_ = text.substr(0, text.find(':'));
    nth_ = std::strtol(&text[text.find(':') + 1], nullptr, 10);
  }

  bool strikes(const Entry& entry) {
    return is_on_ && (name_.empty() || name_ == entry.name) && (++seen_ == nth_ || nth_ == 0);
  }

 private:
  bool is_on_ = false;
  std::string name_;
  long nth_ = 0;
  long seen_ = 0;
};

__attribute__((constructor)) void prepare_for_forks() {
  pthread_atfork([] { lock.lock(); }, [] { lock.unlock(); },
                 [] {
                   is_forked_child = true;
                   lock.unlock();
                 });
}

int driver_version() { return setting("FAKE_CUDA_VERSION", CUDA_VERSION); }

/// The latest function of that name that is no newer than `version`, in its per-thread form if asked and there is one.
void* find_function(const char* name, int version, cuuint64_t flags) {
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  const auto rank = [](const Entry* entry) { return std::pair(entry->version, entry->per_thread); };
  const Entry* best = nullptr;
  for (const Entry* entry : entries()) {
    if (entry->name != name || entry->version > version || (entry->per_thread && !per_thread)) continue;
    if (best == nullptr || rank(entry) > rank(best)) best = entry;
  }
  return best == nullptr ? nullptr : best->function;
}

}  // namespace

Entry::Entry(const char* exported, int since, bool is_per_thread, void* address)
    : symbol(exported),
      name(symbol.substr(0, symbol.find('_'))),
      version(is_per_thread ? std::max(since, kFirstWithPerThreadStreams) : since),
      per_thread(is_per_thread),
      function(address) {
  entries().push_back(this);
}

CUresult enter(const Entry& entry, const std::function<void()>& body) {
  const std::lock_guard held(lock);
  if (is_forked_child) return CUDA_ERROR_NOT_INITIALIZED;
  current_entry = &entry;
  if (entry.name.starts_with("cu")) {
    record_call(entry.symbol);
    if (forever<Injection>().strikes(entry)) {
      Record("injected").add("symbol", entry.symbol).write();
      return static_cast<CUresult>(setting("FAKE_CUDA_ERROR", CUDA_ERROR_UNKNOWN));
    }
  }
  try {
    follow_host_clock();
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return failure.status;
  }
}

bool is_per_thread_call() { return current_entry->per_thread; }

void wait_for_another_call() {
  lock.unlock();
  std::this_thread::sleep_for(std::chrono::microseconds(200));
  lock.lock();
}

FAKE_CALL(cuInit, 2000, (unsigned flags), (flags)) { require(flags == 0); }

FAKE_CALL(cuDriverGetVersion, 2020, (int* version), (version)) { *version = driver_version(); }

FAKE_CALL(cuGetErrorName, 6000, (CUresult status, const char** name), (status, name)) {
  switch (status) {
    case CUDA_ERROR_OUT_OF_MEMORY: *name = "CUDA_ERROR_OUT_OF_MEMORY"; break;
    case CUDA_ERROR_UNKNOWN: *name = "CUDA_ERROR_UNKNOWN"; break;
    default: require(false);
  }
}

FAKE_CALL(cuGetProcAddress, 11030, (const char* name, void** function, int version, cuuint64_t flags),
          (name, function, version, flags)) {
  *function = find_function(name, version, flags);
  require(*function != nullptr, CUDA_ERROR_NOT_FOUND);
}

FAKE_CALL(cuGetProcAddress_v2, 12000,
          (const char* name, void** function, int version, cuuint64_t flags, CUdriverProcAddressQueryResult* result),
          (name, function, version, flags, result)) {
  *function = find_function(name, version, flags);
  if (result == nullptr) return;
  *result = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
}

}  // namespace fake
