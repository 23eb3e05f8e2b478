#pragma once

#include <optional>
#include <string>
#include <vector>

namespace elastic {

/// Reads the GPUs' energy counters through NVML, which it opens and keeps. They count for a whole GPU, whoever uses it,
/// and move about every 100 ms.
class EnergyMeter {
 public:
  EnergyMeter();

  /// Such as "GPU-0f3c...", of every GPU in the machine; none without NVML.
  std::vector<std::string> uuids() const;
  /// Since the driver was loaded. Empty if the GPU has no counter.
  std::optional<double> joules_of(const std::string& uuid) const;

 private:
  void* library_ = nullptr;
  // Looked up once, since that takes the loader's lock, which a thread that is in exit() may hold.
  void* find_gpu_ = nullptr;
  void* read_counter_ = nullptr;
};

}  // namespace elastic
