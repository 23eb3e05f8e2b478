#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/gpu_limits.h"
#include "support/loading.h"
#include "support/log.h"
#include "support/mode.h"
#include "support/policy.h"
#include "support/route.h"
#include "support/rules.h"

namespace elastic {

/// What `auto` does with the plans of earlier runs.
enum class Plans : std::uint8_t { learn, frozen, fresh };

struct Options {
  Policy policy = Policy::automatic;
  Plans plans = Plans::learn;
  bool starts_quickly = true;  ///< Whether a provisional plan comes before the full search.
  bool cupti = false;
  bool pm_sampling = false;
  double weight = 1;  ///< Against other processes, as is the class.
  LatencyClass latency_class = LatencyClass::throughput;
  double latency_ms = 0;  ///< The target of its latency tenants; 0 for none.
  Limits limits;
  std::string job;                  ///< The processes that have it in common have the limits in common.
  std::uint32_t workers = 0;        ///< With `fixed`: physical blocks per launch or slice; 0 fills the GPU.
  std::optional<Mode> mode;         ///< The only elastic mode to use.
  std::optional<Route> route;       ///< The only one to take.
  std::uint32_t block_threads = 0;  ///< With `fixed`: physical threads per block; 0 keeps the program's.
  std::uint32_t slice_us = 1000;    ///< How long one slice should run.
  std::uint32_t copy_mb = 4;        ///< The pieces in which large copies go; 0 keeps them whole.
  std::string report;               ///< With `%p` already replaced; empty for none.
  std::string record;               ///< The same, for the planner's recording.
  bool timeline = true;             ///< Whether a report has kernels' times.
  std::string status_dir;           ///< Where running processes meet, and say what they do.
  log::Level log = log::Level::warn;
  std::string cache_dir;  ///< Empty if there is nowhere to put one.
  std::uint64_t cache_bytes = std::uint64_t{1} << 30;
  std::string site_cache_dir;  ///< Only read; empty for none.
  std::vector<Rule> rules;
  Loading loading;

  /// Once attached, it keeps its memory and shuts out other copies of itself for the life of the process.
  bool may_attach_cupti() const { return cupti || pm_sampling; }
  bool has_timeline() const { return timeline && !report.empty(); }
  /// Whether the process's time and memory on each GPU are counted.
  bool keeps_accounts() const { return limits.are_any() || !job.empty(); }
  /// Whether streams that the program has said nothing about may be changed.
  bool schedules_all() const { return loading.is_preloaded && policy != Policy::off; }
};

struct LoadedOptions {
  Options options;
  /// One line for each bad setting. If there is any, the policy is `off`.
  std::vector<std::string> problems;
  /// One of them may have cost a limit.
  bool may_lack_limit = false;
};

/// Reads the settings file that ELASTIC_CONFIG names, then the environment, which wins.
LoadedOptions load_options();

/// Whether its answer could keep accounts. This reads no file.
bool may_keep_accounts();

/// The mode that the first matching rule, or else the `mode` option, asks for.
std::optional<Mode> mode_asked_for(const Options& options, const std::string& kernel);

}  // namespace elastic
