#include "pairs.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace dataset {
namespace {

/// The first tenant's, in per cent.
constexpr std::array kSplits = {25U, 50U, 75U};

using Plan = std::array<Part, 2>;

/// Launches in each lane, for about the same time alone.
std::array<std::size_t, 2> queue(Gpu& gpu, const Pair& pair, const Plan& plan) {
  constexpr double kLeastSeconds = 0.01;
  constexpr double kFewestLaunches = 6;
  constexpr double kMostLaunches = 400;
  const double seconds =
      std::max(kLeastSeconds, kFewestLaunches * std::max(pair[0].alone_seconds, pair[1].alone_seconds));
  const double busy_seconds = std::min(seconds, kMostLaunches * std::min(pair[0].alone_seconds, pair[1].alone_seconds));
  std::array<std::size_t, 2> launches{};
  const auto queued_seconds = [&](int lane) { return static_cast<double>(launches[lane]) * pair[lane].alone_seconds; };
  gpu.mark(0, 0);
  while (std::min(queued_seconds(0), queued_seconds(1)) < busy_seconds) {
    const int lane = queued_seconds(0) <= queued_seconds(1) ? 0 : 1;
    gpu.launch(lane, pair[lane].job, plan[lane]);
    gpu.mark(lane, ++launches[lane]);
  }
  return launches;
}

/// Each tenant's speed over its speed alone, until either has run out of work.
std::array<double, 2> progress_under(Gpu& gpu, const Pair& pair, const Plan& plan) {
  const std::array<std::size_t, 2> launches = queue(gpu, pair, plan);
  gpu.wait();
  const double window = std::min(gpu.seconds_to_mark(0, launches[0]), gpu.seconds_to_mark(1, launches[1]));
  std::array<double, 2> progress{};
  for (int lane = 0; lane < 2; ++lane) {
    const double alone = pair[lane].alone_seconds;
    double done = 0;
    double start = 0;
    for (std::size_t launch = 1; launch <= launches[lane] && start < window; ++launch) {
      const double end = gpu.seconds_to_mark(lane, launch);
      // Once its rival is gone, a native launch does the rest at full speed. One with a part keeps its pace.
      const double rest = end <= window ? 0 : (end - window) / (plan[lane] ? end - start : alone);
      done += std::max(0.0, 1 - rest);
      start = end;
    }
    progress[lane] = done * alone / window;
  }
  return progress;
}

}  // namespace

std::vector<Pair> pairs_among(std::span<const Job> jobs, const Journal& journal) {
  const auto distance = [](double seconds) { return std::abs(std::log(seconds / 1e-3)); };
  std::map<const Kernel*, Tenant> by_family;
  for (const Job& job : jobs) {
    const auto row = journal.rows().find(job.name());
    if (row == journal.rows().end() || !row->second.contains("speeds")) continue;
    const Tenant tenant{job, row->second.at("gpu_seconds")};
    Tenant& chosen = by_family.try_emplace(job.kernel, tenant).first->second;
    if (distance(tenant.alone_seconds) < distance(chosen.alone_seconds)) chosen = tenant;
  }
  std::vector<Tenant> tenants;
  tenants.reserve(by_family.size());
  for (const auto& [kernel, tenant] : by_family) tenants.push_back(tenant);
  // Neighbours in the list of families are alike.
  std::ranges::sort(tenants, {}, [](const Tenant& tenant) { return tenant.job.kernel->name; });

  std::vector<Pair> pairs;
  const std::size_t count = tenants.size();
  for (std::size_t gap = 1; 2 * gap <= count; ++gap) {
    for (std::size_t first = 0; first < (2 * gap == count ? gap : count); ++first) {
      const std::size_t second = (first + gap) % count;
      pairs.push_back({tenants[std::min(first, second)], tenants[std::max(first, second)]});
    }
  }
  return pairs;
}

Json measure_pair(Rig& rig, const Pair& pair) {
  Gpu& gpu = *rig.gpu;
  // Times alone are taken again, since the GPU's clock rate follows its temperature.
  Pair fresh = pair;
  for (int lane = 1; lane >= 0; --lane) {
    gpu.prepare(pair[lane].job);
    rig.load(pair[lane].job, lane);
    fresh[lane].alone_seconds = rig.kernel_seconds(pair[lane].job, {}, lane);
  }
  Json progress = {{"native", progress_under(gpu, fresh, {})}};
  const unsigned sms = gpu.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  for (const unsigned split : kSplits) {
    const double share = split / 100.0;
    const unsigned border = std::max(1U, sms * split / 100);
    progress["shared_" + std::to_string(split)] =
        progress_under(gpu, fresh, {elastic_size{.share = share}, elastic_size{.share = 1 - share}});
    progress["sms_" + std::to_string(split)] = progress_under(
        gpu, fresh,
        {elastic_size{.share = 1, .sms = border}, elastic_size{.share = 1, .first_sm = border, .sms = sms - border}});
  }
  return {{"jobs", {describe(pair[0].job), describe(pair[1].job)}},
          {"alone_seconds", {fresh[0].alone_seconds, fresh[1].alone_seconds}},
          {"progress", progress}};
}

}  // namespace dataset
