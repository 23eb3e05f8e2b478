#include "pairs.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace dataset {
namespace {

struct Seat {
  std::string name;
  Part part;
};

using Plan = std::array<Seat, 2>;

/// The kinds of division that win in docs/performance.md, each also with the tenants swapped. questions.py lists them
/// too.
std::map<std::string, Plan> plans_for(unsigned sms) {
  const Seat native{"native", {}};
  const Seat thin{"thin", elastic_size{.workers = std::max(1U, sms * 9 / 10)}};
  const auto of_each_sm = [](unsigned percent) {
    return Seat{"each_" + std::to_string(percent), elastic_size{.share = percent / 100.0}};
  };
  const auto split = [sms](unsigned percent) {
    const unsigned border = std::max(1U, sms * percent / 100);
    return Plan{Seat{"sms_" + std::to_string(percent), elastic_size{.share = 1, .sms = border}},
                Seat{"sms_" + std::to_string(100 - percent),
                     elastic_size{.share = 1, .first_sm = border, .sms = sms - border}}};
  };
  std::map<std::string, Plan> plans = {{"native", {native, native}}};
  for (const auto& [first, second] :
       {Plan{native, of_each_sm(25)}, Plan{native, of_each_sm(50)}, Plan{native, of_each_sm(75)}, Plan{thin, native},
        Plan{thin, of_each_sm(88)}, Plan{of_each_sm(50), of_each_sm(50)}, split(25), split(50)}) {
    plans.try_emplace(first.name + '+' + second.name, Plan{first, second});
    plans.try_emplace(second.name + '+' + first.name, Plan{second, first});
  }
  return plans;
}

/// From one launch's end to the next one's, with no rival. Each is followed by an event, as beside a rival.
double pace_of(Gpu& gpu, int lane, const Job& job, const Part& part, std::size_t launches) {
  for (std::size_t launch = 0; launch <= launches; ++launch) {
    gpu.launch(lane, job, part);
    gpu.mark(lane, launch);
  }
  gpu.wait();
  return std::max(gpu.seconds_to_mark(lane, launches, lane) / static_cast<double>(launches), Gpu::kEventSeconds);
}

std::array<double, 2> native_paces(Gpu& gpu, const Pair& pair) {
  const auto pace_in = [&](int lane) {
    const auto launches = static_cast<std::size_t>(std::clamp(2e-3 / pair[lane].alone_seconds, 2.0, 50.0));
    return std::min(pace_of(gpu, lane, pair[lane].job, {}, launches), pace_of(gpu, lane, pair[lane].job, {}, launches));
  };
  return {pace_in(0), pace_in(1)};
}

/// Launches in each lane, for about the same time at those paces.
std::array<std::size_t, 2> queue(Gpu& gpu, const Pair& pair, const Plan& plan, const std::array<double, 2>& paces) {
  constexpr double kLeastSeconds = 0.01;
  constexpr double kFewestLaunches = 6;
  constexpr double kMostLaunches = 400;
  const double seconds = std::max(kLeastSeconds, kFewestLaunches * std::ranges::max(paces));
  const double busy_seconds = std::min(seconds, kMostLaunches * std::ranges::min(paces));
  std::array<std::size_t, 2> launches{};
  const auto queued_seconds = [&](int lane) { return static_cast<double>(launches[lane]) * paces[lane]; };
  gpu.mark(0, 0);
  while (std::min(queued_seconds(0), queued_seconds(1)) < busy_seconds) {
    const int lane = queued_seconds(0) <= queued_seconds(1) ? 0 : 1;
    gpu.launch(lane, pair[lane].job, plan[lane].part);
    gpu.mark(lane, ++launches[lane]);
  }
  return launches;
}

/// Each tenant's speed over its native speed alone, until either has run out of work.
std::array<double, 2> progress_under(Gpu& gpu, const Pair& pair, const Plan& plan, const std::array<double, 2>& alone) {
  std::array<double, 2> paces = alone;
  for (int lane = 0; lane < 2; ++lane) {
    if (plan[lane].part) paces[lane] = pace_of(gpu, lane, pair[lane].job, plan[lane].part, 1);
  }
  const std::array<std::size_t, 2> launches = queue(gpu, pair, plan, paces);
  gpu.wait();
  const double window = std::min(gpu.seconds_to_mark(0, launches[0]), gpu.seconds_to_mark(1, launches[1]));
  std::array<double, 2> progress{};
  for (int lane = 0; lane < 2; ++lane) {
    double done = 0;
    double start = 0;
    for (std::size_t launch = 1; launch <= launches[lane] && start < window; ++launch) {
      const double end = gpu.seconds_to_mark(lane, launch);
      // Once its rival is gone, a launch does the rest at its own pace.
      done += std::clamp(1 - (end - window) / paces[lane], 0.0, 1.0);
      start = end;
    }
    progress[lane] = done * alone[lane] / window;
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
  for (int lane = 0; lane < 2; ++lane) {
    gpu.prepare(pair[lane].job);
    rig.load(pair[lane].job, lane);
  }
  // Times alone are taken again, before and after, since the GPU's clock rate follows its temperature and power.
  const std::array<double, 2> alone = native_paces(gpu, pair);
  Json progress;
  for (const auto& [name, plan] : plans_for(gpu.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))) {
    progress[name] = progress_under(gpu, pair, plan, alone);
  }
  return {{"jobs", {describe(pair[0].job), describe(pair[1].job)}},
          {"alone_seconds", alone},
          {"alone_seconds_after", native_paces(gpu, pair)},
          {"progress", progress}};
}

}  // namespace dataset
