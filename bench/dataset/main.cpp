// Measures the data set that the models of docs/internals/prediction.md are trained on.

#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "alone.h"
#include "calibrate.h"
#include "or_throw.h"
#include "pairs.h"
#include "region_tables.h"
#include "request.h"
#include "support/files.h"
#include "tables.h"
#include "timing.h"

namespace dataset {
namespace {

using elastic::predict::Device;

/// Of the time. What pairs leave of the rest goes back to single jobs.
constexpr double kPartForSingleJobs = 0.65;

std::string device_path(const Request& request) { return request.folder + "/device.json"; }

Device with_given_watts(Device device, const Request& request) {
  if (request.cpu_watts && (!device.host.watts || device.host.watts_are_estimated)) {
    device.host.watts = request.cpu_watts;
    device.host.watts_are_estimated = true;
  }
  or_throw(elastic::replace_file(device_path(request), to_json(device)));
  return device;
}

Device describe_machine(Rig& rig, const Request& request) {
  const std::string mark_of_small = request.folder + "/small";
  if (!std::filesystem::exists(device_path(request))) {
    std::filesystem::remove(mark_of_small);
    if (request.is_small) or_throw(elastic::replace_file(mark_of_small, ""));
    return calibrate(rig, request.is_small);
  }
  if (!request.is_small && std::filesystem::exists(mark_of_small)) {
    throw std::runtime_error(request.folder + " has the token calibrations of --small: measure into another folder");
  }
  Device device = or_throw(elastic::predict::read_device(device_path(request)));
  const bool has_same_gpu = (device.gpu ? device.gpu->name : "") == (rig.gpu ? rig.gpu->name() : "");
  // Virtual machines give one name to several generations.
  const bool has_same_cpu = device.host.name == host_name() && device.host.cache_bytes == last_cache_bytes();
  if (!has_same_gpu || !has_same_cpu || device.host.threads != omp_get_max_threads()) {
    throw std::runtime_error(request.folder + " was measured with another GPU, CPU or number of threads");
  }
  return device;
}

/// A row that fails is kept with its error, so that the next run gets past it.
void add_row(Journal& journal, Rig& rig, const std::string& name, const std::function<Json()>& measure) {
  if (journal.rows().contains(name)) return;
  Json row;
  try {
    row = measure();
  } catch (const std::runtime_error& error) {
    row = {{"error", error.what()}};
  }
  journal.add(name, row);
  if (row.contains("error") && rig.gpu) rig.gpu->wait();
}

Device measure(const Request& request, Journal& journal) {
  const auto start = Clock::now();
  omp_set_num_threads(static_cast<int>(request.threads.value_or(usable_cores())));
  const std::vector<Job> jobs = request.jobs();
  std::vector<Job> all = calibration_jobs(request.is_small);
  all.insert(all.end(), jobs.begin(), jobs.end());
  Rig rig(all, !request.is_cpu_only);
  or_throw(elastic::make_folders(request.folder, 0777));
  Device device = with_given_watts(describe_machine(rig, request), request);
  if (!device.host.watts) std::puts("RAPL cannot be read: give --cpu-watts, now or with --tables-only, for energy");
  if (device.gpu && !device.gpu->watts) std::puts("NVML gives no energy for this GPU, so the rows may have none");

  const auto measure_jobs = [&](double seconds) {
    for (const Job& job : jobs) {
      if (seconds_since(start) < seconds) add_row(journal, rig, job.name(), [&] { return measure_alone(rig, job); });
    }
  };
  measure_jobs(kPartForSingleJobs * request.seconds);
  const std::vector<Pair> pairs = request.has_pairs ? pairs_among(jobs, journal) : std::vector<Pair>();
  for (const Pair& pair : pairs) {
    if (seconds_since(start) >= request.seconds) break;
    add_row(journal, rig, pair[0].job.name() + " with " + pair[1].job.name(), [&] { return measure_pair(rig, pair); });
  }
  measure_jobs(request.seconds);

  const auto measured =
      std::ranges::count_if(jobs, [&](const Job& job) { return journal.rows().contains(job.name()); });
  const auto paired =
      std::ranges::count_if(journal.rows(), [](const auto& row) { return row.second.contains("jobs"); });
  std::printf("%td of %zu jobs and %td of %zu pairs are in %s\n", measured, jobs.size(), paired, pairs.size(),
              request.folder.c_str());
  return device;
}

/// Names each row that is not sound, and returns whether all are.
bool check_rows(const Journal& journal) {
  bool are_sound = true;
  for (const auto& [name, row] : journal.rows()) {
    const std::string fault = !row.value("agrees", true) ? "the results differ"
                              : !row.value("rewritten_agrees", true)
                                  ? "the rewritten kernel's results differ"
                                  : row.value("error", row.value("speeds_error", ""));
    if (!fault.empty()) std::fprintf(stderr, "dataset: %s: %s\n", name.c_str(), fault.c_str());
    are_sound &= fault.empty();
  }
  return are_sound;
}

int time_predictions(const Request& request) {
  const Device device = or_throw(elastic::predict::read_device(device_path(request)));
  if (!device.gpu) throw std::runtime_error(request.folder + " was measured without a GPU");
  print_prediction_times(request.jobs(), device, or_throw(elastic::predict::read_model(request.model_to_time)));
  return 0;
}

int run(const Request& request) {
  if (!request.model_to_time.empty()) return time_predictions(request);
  Journal journal(request.folder + "/rows.jsonl");
  const Device device = request.is_tables_only
                            ? with_given_watts(or_throw(elastic::predict::read_device(device_path(request))), request)
                            : measure(request, journal);
  if (device.gpu) {
    Json tables = tables_of(journal, device);
    if (!request.regions.empty()) add_regions(tables, journal, Journal(request.regions), device);
    or_throw(elastic::replace_file(request.folder + "/tables.json", tables.dump() + '\n'));
  } else if (request.is_tables_only) {
    throw std::runtime_error(request.folder + " was measured without a GPU, so there is nothing to train on");
  }
  return check_rows(journal) ? 0 : 1;
}

}  // namespace
}  // namespace dataset

int main(int argc, char** argv) try {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  if (std::ranges::count(words, "--help") != 0) return std::fputs(dataset::kUsage.data(), stdout) < 0 ? 1 : 0;
  const elastic::Result<dataset::Request> request = dataset::parse_request(words);
  if (request) return dataset::run(*request);
  std::fprintf(stderr, "dataset: %s\n%s", request.error().message.c_str(), dataset::kUsage.data());
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "dataset: %s\n", error.what());
  return 1;
}
