#include "support/energy.h"

#include <dlfcn.h>

#include <array>

namespace elastic {
namespace {

void* find(void* library, const char* name) { return library == nullptr ? nullptr : dlsym(library, name); }

/// NVML's header is not part of every toolkit. Its functions return 0 for success.
template <class... Arguments>
bool call(void* function, Arguments... arguments) {
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

EnergyMeter::EnergyMeter() : library_(dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL)) {
  if (!call(find(library_, "nvmlInit_v2"))) library_ = nullptr;
  find_gpu_ = find(library_, "nvmlDeviceGetHandleByUUID");
  read_counter_ = find(library_, "nvmlDeviceGetTotalEnergyConsumption");
}

std::vector<std::string> EnergyMeter::uuids() const {
  std::vector<std::string> all;
  unsigned count = 0;
  if (!call(find(library_, "nvmlDeviceGetCount_v2"), &count)) return all;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    std::array<char, 96> uuid{};
    if (call(find(library_, "nvmlDeviceGetHandleByIndex_v2"), index, &device) &&
        call(find(library_, "nvmlDeviceGetUUID"), device, uuid.data(), static_cast<unsigned>(uuid.size()))) {
      all.emplace_back(uuid.data());
    }
  }
  return all;
}

std::optional<double> EnergyMeter::joules_of(const std::string& uuid) const {
  void* device = nullptr;
  unsigned long long millijoules = 0;
  if (!call(find_gpu_, uuid.c_str(), &device) || !call(read_counter_, device, &millijoules)) {
    return std::nullopt;
  }
  return static_cast<double>(millijoules) / 1e3;
}

}  // namespace elastic
