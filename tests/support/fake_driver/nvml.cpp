// The energy counters of the fake devices: 100 W each, by the host's clock.

#include <chrono>
#include <cstdio>
#include <string>

namespace {

constexpr unsigned kDevices = 2;
constexpr int kNotFound = 6;

/// As cuDeviceGetUuid gives it.
std::string uuid_of(unsigned device) {
  std::string text = "GPU";
  for (unsigned i = 0; i < 16; ++i) {
    char digits[4];
    std::snprintf(digits, sizeof digits, i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
                  (0xF0 + i - device) & 0xFF);
    text += digits;
  }
  return text;
}

unsigned devices[kDevices] = {0, 1};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVML's.
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = kDevices;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  if (index >= kDevices) return kNotFound;
  *device = &devices[index];
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  unsigned index = 0;
  while (index < kDevices && uuid_of(index) != uuid) ++index;
  return nvmlDeviceGetHandleByIndex_v2(index, device);
}

int nvmlDeviceGetUUID(void* device, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "%s", uuid_of(*static_cast<unsigned*>(device)).c_str());
  return 0;
}

// Its total, what is free and what is used; the second form has a version and what is reserved too.
int nvmlDeviceGetMemoryInfo(void* /*device*/, unsigned long long* bytes) {
  bytes[0] = bytes[1] = 16ULL << 30;
  bytes[2] = 0;
  return 0;
}

int nvmlDeviceGetMemoryInfo_v2(void* /*device*/, unsigned long long* bytes) {
  bytes[1] = bytes[3] = 16ULL << 30;
  bytes[2] = bytes[4] = 0;
  return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void* /*device*/, unsigned long long* millijoules) {
  *millijoules = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(10);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
