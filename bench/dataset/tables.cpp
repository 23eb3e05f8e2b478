#include "tables.h"

#include <cmath>

#include "gpu_code.h"
#include "predict/inputs.h"

namespace dataset {
namespace {

namespace predict = elastic::predict;

/// The CPU's energy-delay product over the GPU's, or null without the power of both.
Json energy_delay_gain(const Json& row, double speedup, const predict::Processor& host) {
  const bool is_measured = row.at("cpu_watts").is_number();
  if (!row.at("gpu_watts").is_number() || (!is_measured && !host.watts)) return {};
  const double cpu_watts = is_measured ? row.at("cpu_watts").get<double>() : *host.watts;
  return speedup * speedup * cpu_watts / row.at("gpu_watts").get<double>();
}

/// Plans cannot be compared if the GPU's speed changed while they were tried, as it does at its power limit.
bool was_steady(const Json& pair) {
  constexpr double kMostChange = 0.1;
  const auto change = [&](int lane) {
    return pair.at("alone_seconds_after").at(lane).get<double>() / pair.at("alone_seconds").at(lane).get<double>() - 1;
  };
  return std::abs(change(0)) <= kMostChange && std::abs(change(1)) <= kMostChange;
}

}  // namespace

Json tables_of(const Journal& journal, const predict::Device& device) {
  Json tables = {{"format", "elastic-tables"},
                 {"version", 1},
                 {"gpu", device.gpu->name},
                 {"host", device.host.name},
                 {"energy_is_estimated", device.host.watts_are_estimated},
                 {"kernel_inputs", predict::kernel_input_names()},
                 {"pair_inputs", predict::pair_input_names()},
                 {"kernels", Json::array()},
                 {"pairs", Json::array()}};
  std::map<std::string, predict::Features> fit_for_pairs;
  for (const auto& [name, row] : journal.rows()) {
    if (!row.value("agrees", false)) continue;
    const Job job = job_in(row.at("job"));
    const predict::Features features = features_of(job);
    if (row.value("rewritten_agrees", false)) fit_for_pairs[name] = features;
    const double speedup = row.at("cpu_seconds").get<double>() / row.at("gpu_seconds_with_transfers").get<double>();
    tables["kernels"].push_back(
        {{"name", name},
         {"family", job.kernel->name},
         {"inputs", predict::kernel_inputs(features, *device.gpu, device.host)},
         {"resident_inputs", predict::kernel_inputs(features, *device.gpu, device.host, predict::Data::resident)},
         {"speedup", speedup},
         {"resident_speedup", row.at("cpu_seconds").get<double>() / row.at("gpu_seconds").get<double>()},
         {"energy_delay_gain", energy_delay_gain(row, speedup, device.host)}});
  }
  for (const auto& [name, row] : journal.rows()) {
    if (!row.contains("progress") || !was_steady(row)) continue;
    const Job first = job_in(row.at("jobs").at(0));
    const Job second = job_in(row.at("jobs").at(1));
    if (!fit_for_pairs.contains(first.name()) || !fit_for_pairs.contains(second.name())) continue;
    const predict::Features& a = fit_for_pairs[first.name()];
    const predict::Features& b = fit_for_pairs[second.name()];
    const auto waves_of = [&](const predict::Features& job) { return std::ceil(job.threads / device.gpu->threads); };
    tables["pairs"].push_back({{"name", name},
                               {"families", Json::array({first.kernel->name, second.kernel->name})},
                               {"inputs", predict::pair_inputs(a, b, *device.gpu)},
                               {"swapped_inputs", predict::pair_inputs(b, a, *device.gpu)},
                               {"alone_seconds", row.at("alone_seconds")},
                               {"intensities", {intensity_of(first), intensity_of(second)}},
                               {"waves", {waves_of(a), waves_of(b)}},
                               {"progress", row.at("progress")}});
  }
  return tables;
}

}  // namespace dataset
