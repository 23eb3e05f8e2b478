#include "host.h"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "support/user_text.h"

namespace dataset {
namespace {

std::optional<double> number_in(const std::string& path) {
  double number = 0;
  return std::ifstream(path) >> number ? std::optional(number) : std::nullopt;
}

/// In cores, under either version of control groups.
std::optional<double> quota() {
  double time = 0;
  double period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> time >> period)) {
    time = number_in("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").value_or(0);
    period = number_in("/sys/fs/cgroup/cpu/cpu.cfs_period_us").value_or(0);
  }
  return time > 0 && period > 0 ? std::optional(time / period) : std::nullopt;
}

}  // namespace

std::string host_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return std::string(elastic::trimmed(line.substr(line.find(':') + 1)));
  }
  return "unnamed CPU";
}

double last_cache_bytes() {
  // Some virtual machines report none. Every CPU in question has this much.
  constexpr long kLeast = 1 << 20;
  return static_cast<double>(std::max({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), kLeast}));
}

int usable_cores() {
  const int cores = omp_get_num_procs();
  return std::clamp(static_cast<int>(quota().value_or(cores)), 1, cores);
}

Rapl::Rapl() {
  for (int zone = 0;; ++zone) {
    const std::string folder = "/sys/class/powercap/intel-rapl:" + std::to_string(zone);
    const std::optional<double> microjoules = number_in(folder + "/energy_uj");
    if (!microjoules) return;
    // Another kind of zone counts the whole platform, packages included.
    std::string name;
    std::ifstream(folder + "/name") >> name;
    if (name.starts_with("package")) packages_.push_back({folder, *microjoules});
  }
}

std::optional<double> Rapl::joules() {
  if (packages_.empty()) return std::nullopt;
  for (Package& package : packages_) {
    const std::optional<double> now = number_in(package.folder + "/energy_uj");
    if (!now) return std::nullopt;
    const double wrap =
        *now < package.last_microjoules ? number_in(package.folder + "/max_energy_range_uj").value_or(0) : 0;
    joules_ += (*now + wrap - package.last_microjoules) / 1e6;
    package.last_microjoules = *now;
  }
  return joules_;
}

}  // namespace dataset
