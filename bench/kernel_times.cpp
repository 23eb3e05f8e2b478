// Lists how long each of a program's kernel launches and copies ran, as "nanoseconds name" in the order of their start.
// A copy's name is "(copy)".
//   CUDA_INJECTION64_PATH=libkernel_times.so KERNEL_TIMES=FILE ./app

#include <cupti_activity.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 20;

struct Launch {
  std::uint64_t nanoseconds;
  std::string name;
};

std::mutex mutex;
std::multimap<std::uint64_t, Launch> launches_by_start;

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = new std::uint8_t[kBufferBytes];
  *size = kBufferBytes;
  *most_records = 0;
}

template <class Record>
void note(const Record& record, const char* name) {
  const std::uint64_t start = record.start;
  if (record.end > start) launches_by_start.emplace(start, Launch{record.end - start, name});
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t filled) {
  const std::lock_guard lock(mutex);
  for (CUpti_Activity* activity = nullptr; cuptiActivityGetNextRecord(buffer, filled, &activity) == CUPTI_SUCCESS;) {
    const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
    if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
      note(*reinterpret_cast<const CUpti_ActivityMemcpy5*>(activity), "(copy)");
    else
      note(*kernel, kernel->name);
  }
  delete[] buffer;
}

void write_times() {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const char* path = std::getenv("KERNEL_TIMES");
  std::FILE* file = path == nullptr ? stderr : std::fopen(path, "a");
  if (file == nullptr) return std::perror(path);
  const std::lock_guard lock(mutex);
  for (const auto& [start, launch] : launches_by_start) {
    std::fprintf(file, "%" PRIu64 " %s\n", launch.nanoseconds, launch.name.c_str());
  }
  if (file != stderr) std::fclose(file);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  return cuptiActivityRegisterCallbacks(lend_buffer, take_buffer) == CUPTI_SUCCESS &&
         cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS &&
         cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY) == CUPTI_SUCCESS && std::atexit(write_times) == 0;
}
