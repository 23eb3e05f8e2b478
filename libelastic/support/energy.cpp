#include "support/energy.h"

#include <dlfcn.h>

#include <array>

namespace elastic {
namespace {

/// NVML's header is not part of every toolkit. Its functions return 0 for success.
template <class... Arguments>
bool call(void* library, const char* name, Arguments... arguments) {
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

EnergyMeter::EnergyMeter() : library_(dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL)) {
  if (!call(library_, "nvmlInit_v2")) library_ = nullptr;
}

std::vector<std::string> EnergyMeter::uuids() const {
  std::vector<std::string> all;
  unsigned count = 0;
  if (!call(library_, "nvmlDeviceGetCount_v2", &count)) return all;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    std::array<char, 96> uuid{};
    if (call(library_, "nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        call(library_, "nvmlDeviceGetUUID", device, uuid.data(), static_cast<unsigned>(uuid.size()))) {
      all.emplace_back(uuid.data());
    }
  }
  return all;
}

std::optional<double> EnergyMeter::joules_of(const std::string& uuid) const {
  void* device = nullptr;
  unsigned long long millijoules = 0;
  if (!call(library_, "nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) ||
      !call(library_, "nvmlDeviceGetTotalEnergyConsumption", device, &millijoules)) {
    return std::nullopt;
  }
  return static_cast<double>(millijoules) / 1e3;
}

}  // namespace elastic
