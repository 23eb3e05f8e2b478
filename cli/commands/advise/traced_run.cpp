#include "commands/advise/traced_run.h"

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <span>

#include "process/preload.h"
#include "process/program_file.h"
#include "process/temporary_folder.h"
#include "support/files.h"
#include "support/text.h"
#include "support/user_text.h"
#include "terminal/terminal.h"

namespace elastic::cli {
namespace {

using tracer::RegionRecord;

constexpr std::string_view kTracerName = "libelastic_tracer.so";
/// The C library would choose routines with instructions that the engine lacks.
constexpr std::string_view kPlainRoutines =
    "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD,-XSAVEC,-RTM";
constexpr Seconds kFirstProgress{2};
constexpr Seconds kLongestSilence{30};

std::vector<RegionRecord> records_in(const std::string& folder) {
  std::vector<RegionRecord> records;
  for (const std::string& name : names_in(folder)) {
    const Result<std::string> bytes = read_whole_file(concat(folder, '/', name), sizeof(RegionRecord));
    if (!bytes || bytes->size() != sizeof(RegionRecord)) continue;
    RegionRecord& record = records.emplace_back();
    std::memcpy(&record, bytes->data(), sizeof record);
    // A stray store of the program's may have reached it.
    record.object.back() = record.source.back() = record.failure.detail.back() = '\0';
    record.sample_count = std::min<std::size_t>(record.sample_count, record.samples.size());
  }
  return records;
}

void show_progress(const std::string& folder, Seconds time) {
  const std::vector<RegionRecord> records = records_in(folder);
  std::uint64_t calls = 0;
  std::uint64_t samples = 0;
  for (const RegionRecord& record : records) {
    calls += record.calls;
    samples += record.sample_count;
  }
  std::fprintf(stderr, "elastic: after %.0f s: %s, %s, %s\n", time.count(),
               counted(records.size(), "parallel region").c_str(), counted(calls, "call").c_str(),
               counted(samples, "sample").c_str());
}

std::string in_words(const tracer::Sample& failure) {
  const std::string_view detail = failure.detail.data();
  switch (failure.fault) {
    case tracer::Fault::unknown_instruction:
      return concat("it uses the instruction ", detail, ", which Valgrind's engine lacks",
                    detail.find("AVX512") == std::string_view::npos ? "" : ": build it with -march=x86-64-v3");
    case tracer::Fault::no_copy: return concat("the process could not be copied for a sample: ", detail);
    case tracer::Fault::crashed: return "its threads crash or end the program when they run one at a time";
    default: return "the program ended within it";
  }
}

/// A call counts as the sample nearest to it.
void add_samples(const RegionRecord& record, TracedRegion& region) {
  const auto samples = std::span(record.samples).first(record.sample_count);
  for (std::size_t each = 0; each < samples.size(); ++each) {
    const auto border = [&](std::size_t after) { return (samples[after - 1].call + samples[after].call + 1) / 2.0; };
    const double end = each + 1 < samples.size() ? border(each + 1) : static_cast<double>(record.calls);
    if (samples[each].seconds > 0) region.samples.push_back({samples[each], end - (each == 0 ? 0 : border(each))});
  }
}

double usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

/// For each process, how many ran regions while it did, itself among them. They have the run's time in common.
std::map<std::int64_t, double> company_of_each(const std::vector<RegionRecord>& records) {
  std::map<std::int64_t, std::pair<double, double>> spans;
  for (const RegionRecord& record : records) {
    auto& [start, end] = spans.try_emplace(record.process, record.began_at, record.ended_at).first->second;
    start = std::min(start, record.began_at);
    end = std::max(end, record.ended_at);
  }
  std::map<std::int64_t, double> company;
  for (const auto& [process, own] : spans) {
    double together = 0;
    for (const auto& [another, span] : spans)
      together += std::max(0.0, std::min(own.second, span.second) - std::max(own.first, span.first));
    company[process] = own.second > own.first ? together / (own.second - own.first) : 1;
  }
  return company;
}

TracedRun merged(const std::vector<RegionRecord>& records, Seconds duration) {
  TracedRun run{duration.count()};
  std::map<std::pair<std::string, std::uint64_t>, TracedRegion> regions;
  const std::map<std::int64_t, double> company = company_of_each(records);
  for (const RegionRecord& record : records) {
    const double processes = company.at(record.process);
    const std::string object = record.object.data();
    TracedRegion& region =
        regions.try_emplace({object, record.body}, object, record.body, record.caller, record.source.data())
            .first->second;
    region.calls += static_cast<double>(record.calls);
    region.threads = std::min(std::max(region.threads, processes * record.threads), usable_cores());
    region.seconds += record.seconds / processes;
    add_samples(record, region);
    region.failure = region.samples.empty() ? in_words(record.failure) : "";
    run.serial_seconds = std::max(0.0, run.serial_seconds - (record.seconds + record.paused_seconds) / processes);
  }
  for (auto& [place, region] : regions) run.regions.push_back(std::move(region));
  std::ranges::stable_sort(run.regions, std::greater(), &TracedRegion::seconds);
  return run;
}

std::string why_no_region(const std::string& command) {
  const std::optional<ProgramFile> program = find_program_file(command);
  if (program && program->is_32_bit) return "it is a 32-bit program";
  if (program && program->loader.empty()) return "it is linked statically, so none can be seen";
  return "was it built with -fopenmp, and with OpenMP as a shared library?";
}

}  // namespace

Result<TracedRun> trace(const std::vector<std::string>& command) {
  if (!find_library(kTracerName)) {
    return Error{concat("this build cannot run programs, as it has no ", kTracerName,
                        ": build it on x86-64, with valgrind and libzydis-dev installed")};
  }
  const Result<std::string> preload = elastic_preload(kTracerName);
  if (!preload) return preload.error();
  const TemporaryFolder folder;
  Variables variables = for_preloaded_run(*preload);
  variables[tracer::kFolderVariable] = folder.path();
  const std::string tunables = environment("GLIBC_TUNABLES");
  variables["GLIBC_TUNABLES"] = concat(tunables, tunables.empty() ? "" : ":", kPlainRoutines);

  Seconds next_progress = kFirstProgress;
  Supervisor supervisor;
  const Ending ending =
      supervisor.run({.command = command,
                      .variables = variables,
                      .on_output = [](std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stderr); },
                      .on_waiting =
                          [&](Seconds time) {
                            if (time < next_progress) return;
                            show_progress(folder.path(), time);
                            next_progress += std::min(next_progress, kLongestSilence);
                          }});
  if (!ending.refusal.empty()) return Error{ending.refusal};
  if (ending.status != 0) return Error{concat(command.front(), ' ', ending.description(), ", so there is no advice")};
  TracedRun run = merged(records_in(folder.path()), ending.duration);
  if (run.regions.empty())
    return Error{concat(command.front(), " began no OpenMP parallel region: ", why_no_region(command.front()))};
  return run;
}

}  // namespace elastic::cli
