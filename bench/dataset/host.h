#pragma once

#include <optional>
#include <string>
#include <vector>

// What Linux says of the host's CPUs.
namespace dataset {

std::string host_name();
double last_cache_bytes();
/// Those that the process may run on, or its container's quota if that is less.
int usable_cores();

/// The energy counters of the CPU packages.
class Rapl {
 public:
  Rapl();
  /// Since it was made; nothing if they cannot be read, which commonly needs root. Call it often: they wrap.
  std::optional<double> joules();

 private:
  struct Package {
    std::string folder;
    double last_microjoules = 0;
  };

  std::vector<Package> packages_;
  double joules_ = 0;
};

}  // namespace dataset
