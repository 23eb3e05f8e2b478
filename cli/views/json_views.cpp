#include "views/json_views.h"

#include "terminal/json_text.h"

namespace elastic::cli::views {
namespace {

using namespace report_file;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
Json json_of(const ByMode<T>& values) {
  Json object;
  for (const Mode mode : kModes) object[std::string(name_of(mode))] = values[mode];
  return object;
}

Json json_of(const Answer& answer) { return {{"answer", or_null(answer.is_yes)}, {"text", answer.text}}; }

Json json_of(const Throughput& throughput) {
  return {{"divided", or_null(throughput.divided)}, {"native", or_null(throughput.native)}};
}

Json json_of(const Process& process) {
  return {{"pid", process.pid},         {"rank", or_null(process.rank)},
          {"command", process.command}, {"preloaded", process.preloaded},
          {"seconds", process.seconds}, {"ended", process.ended},
          {"job", process.job}};
}

Json json_of(const Gpu& gpu) {
  Json json = {{"name", gpu.name}, {"uuid", gpu.uuid}, {"architecture", gpu.architecture}, {"sms", gpu.sms}};
  if (!gpu.parent_uuid.empty()) json["parent_uuid"] = gpu.parent_uuid;
  return json;
}

Json json_of(const Energy& energy) {
  return {
      {"joules", energy.joules}, {"seconds", energy.seconds}, {"energy_delay_product", energy.energy_delay_product}};
}

Json json_of(const Usage& usage) {
  return {{"uuid", usage.uuid},
          {"gpu_seconds", usage.gpu_seconds},
          {"held_seconds", usage.held_seconds},
          {"memory_bytes", usage.memory_bytes},
          {"most_memory_bytes", usage.most_memory_bytes},
          {"compute_limit", or_null(usage.compute_limit)},
          {"memory_limit_bytes", or_null(usage.memory_limit_bytes)}};
}

Json json_of(const Share& share) {
  return {{"mode", name_of(share.mode)},
          {"first_sm", share.first_sm},
          {"sms", share.sms},
          {"of_each_sm", share.of_each_sm},
          {"of_gpu", share.of_gpu}};
}

Json json_of(const report_file::Outcome& outcome) {
  return {{"step_us", or_null(outcome.step_us)}, {"mechanism", name_of(outcome.mechanism)}, {"cause", outcome.cause}};
}

Json json_of(const report_file::Requests& requests) {
  return {{"count", requests.count},
          {"p50_us", requests.p50_us},
          {"p99_us", requests.p99_us},
          {"target_us", or_null(requests.target_us)},
          {"cause", requests.cause}};
}

template <class T>
Json json_of(const std::optional<T>& value) {
  return value ? json_of(*value) : Json();
}

Json json_of(const Stream& stream) {
  return {{"id", stream.id},
          {"gpu", or_null(stream.gpu)},
          {"name", stream.name},
          {"priority", stream.priority},
          {"launches", stream.launches},
          {"progress", or_null(stream.progress)},
          {"share", json_of(stream.share)},
          {"outcome", json_of(stream.outcome)},
          {"requests", json_of(stream.requests)},
          {"yielded_us", stream.yielded_us}};
}

template <class T>
Json json_of(const std::vector<T>& items) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(json_of(item));
  return list;
}

Json status_of(const Report& report) {
  return {{"policy", report.policy},        {"process", json_of(report.process)},
          {"gpus", json_of(report.gpus)},   {"energy", json_of(report.energy)},
          {"usage", json_of(report.usage)}, {"streams", json_of(report.streams)}};
}

Json kernels_of(const Report& report, const Summary& summary) {
  Json kernels = Json::array();
  for (const std::size_t index : summary.by_gpu_time) {
    const Kernel& kernel = report.kernels[index];
    kernels.push_back({{"name", kernel.name},
                       {"demangled", summary.names[index].signature},
                       {"launches", json_of(kernel.launches)},
                       {"gpu_seconds", json_of(kernel.gpu_seconds)},
                       {"reason", kernel.reason},
                       {"remedy", kernel.remedy}});
  }
  return kernels;
}

}  // namespace

std::string report_json(const Report& report, const Summary& summary) {
  Json document = {{"active", json_of(summary.was_active)},     {"helped", json_of(summary.helped)},
                   {"throughput", json_of(summary.throughput)}, {"caveats", summary.caveats},
                   {"launches", json_of(summary.launches)},     {"gpu_seconds", json_of(summary.gpu_seconds)}};
  document.update(status_of(report));
  document["kernels"] = kernels_of(report, summary);
  return json_text(document);
}

std::string merged_json(const MergedReports& merged) {
  Json processes = Json::array();
  for (std::size_t index = 0; index < merged.parts.size(); ++index) {
    const MergedReports::Part& part = merged.parts[index];
    Json process = {
        {"file", part.path},       {"active", json_of(part.was_active)}, {"helped", json_of(part.helped)},
        {"caveats", part.caveats}, {"launches", json_of(part.launches)}, {"gpu_seconds", json_of(part.gpu_seconds)}};
    process.update(status_of(merged.processes[index]));
    processes.push_back(std::move(process));
  }
  return json_text({{"launches", json_of(merged.summary.launches)},
                    {"gpu_seconds", json_of(merged.summary.gpu_seconds)},
                    {"processes", std::move(processes)},
                    {"kernels", kernels_of(merged.whole, merged.summary)}});
}

std::string top_json(const std::vector<Report>& processes) {
  Json list = Json::array();
  for (const Report& process : processes) list.push_back(status_of(process));
  return json_text({{"processes", std::move(list)}});
}

}  // namespace elastic::cli::views
