#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "job.h"
#include "support/result.h"

namespace dataset {

inline constexpr std::string_view kUsage = R"(usage: dataset FOLDER [OPTION]...
Measures the data set into FOLDER, or goes on with the one that is there.
  --seconds S     start no row after this time; 480 by default
  --cpu-watts W   the CPUs' power under load, for where RAPL cannot be read
  --threads N     for OpenMP; by default the cores that the process may use
  --only A,B      only these families
  --small         only the smallest size, and token calibrations: a check of the program
  --no-pairs      only single jobs
  --cpu-only      use no GPU
  --tables-only   measure nothing, and make tables.json again; needs no GPU
  --regions FILE  add the OpenMP regions that trace_regions.py wrote to tables.json
  --time MODEL    measure nothing, and print how long predictions take; needs no GPU
)";

struct Request {
  std::string folder;
  double seconds = 480;
  std::optional<double> cpu_watts;
  std::optional<double> threads;
  std::vector<const Kernel*> families;
  std::string regions;
  std::string model_to_time;
  bool has_pairs = true;
  bool is_small = false;
  bool is_cpu_only = false;
  bool is_tables_only = false;

  /// The largest first, since pairs are made of those.
  std::vector<Job> jobs() const;
};

elastic::Result<Request> parse_request(std::span<const std::string_view> words);

}  // namespace dataset
