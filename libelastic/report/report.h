#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/timeline.h"
#include "support/mode.h"
#include "support/reason.h"
#include "support/route.h"

namespace elastic::report {

enum class Source : std::uint8_t { attributes, cupti };

/// How the program's own kernel fills an SM.
struct Occupancy {
  Source source = Source::attributes;
  std::uint32_t blocks_per_sm = 0;
  double fraction = 0;  ///< Of the SM's threads.
  std::string_view limited_by;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
  std::uint32_t block_threads = 0;
};

/// What a kernel used of the GPU's peaks while it ran alone, each from 0 to 1.
struct Load {
  double warps = 0;
  double issue = 0;
  double memory = 0;
};

/// What a kernel's stream had under the last plan that divided the GPU.
struct Share {
  std::uint32_t sms = 0;
  double of_each_sm = 0;
  double of_gpu = 0;
};

struct Kernel {
  std::string name;
  std::string missing_modes;  ///< Why it lacks a mode.
  Reason last_reason = Reason::none;
  std::array<std::uint64_t, kModes.size()> launches{};
  std::optional<Occupancy> occupancy;
  std::optional<Share> share;
  std::vector<std::uint64_t> streams;  ///< The ids of the first few in which it competed.
  std::optional<Load> load;
  std::string remedy;
  std::optional<std::array<double, kModes.size()>> gpu_seconds;
  Route route = Route::none;  ///< Of its elastic forms, if it may have any.
};

struct Process {
  std::uint64_t pid = 0;
  std::uint64_t start_ticks = 0;
  std::optional<std::uint64_t> rank;
  std::vector<std::string> command;
  bool is_preloaded = true;
  double seconds = 0;
  bool has_ended = false;
  std::string run;  ///< From ELASTIC_RUN_ID.
  std::string job;
};

struct Gpu {
  std::string name;
  std::string uuid;
  std::uint32_t architecture = 0;
  std::uint32_t sms = 0;
  std::string parent_uuid;  ///< Differs from `uuid` for a MIG instance.
};

/// What the process has used of one GPU.
struct Usage {
  std::string uuid;
  double gpu_seconds = 0;
  double held_seconds = 0;  ///< By the compute limit.
  std::uint64_t memory_bytes = 0;
  std::uint64_t most_memory_bytes = 0;
  std::optional<double> compute_limit;
  std::optional<std::uint64_t> memory_limit_bytes;
};

struct Energy {
  double joules = 0;
  double seconds = 0;
};

/// What the planner made of a stream that had rivals.
struct Outcome {
  Time step{};  ///< What one repetition of its launches takes alone; 0 if unknown.
  Mode mechanism = Mode::native;
  std::string_view cause;  ///< What kept its group from gaining.
  bool is_settled = false;

  bool operator==(const Outcome&) const = default;
};

/// Those of a latency tenant. Its times are of the latest ones.
struct Requests {
  std::uint64_t count = 0;
  Time median{};
  Time p99{};
  Time target{};           ///< 0 for none.
  std::string_view cause;  ///< Why the p99 is above that.
};

struct Stream {
  std::uint64_t id = 0;
  std::size_t gpu = 0;
  std::string name;
  int priority = 0;
  std::uint64_t launches = 0;
  std::optional<double> progress;
  Holding holding;
  std::optional<Outcome> outcome;
  std::optional<Requests> requests;
  Time yielded{};  ///< To requests, at checkpoints.
};

struct Report {
  std::string_view policy;
  std::vector<Kernel> kernels;
  Process process;
  std::vector<Gpu> gpus;
  std::optional<Energy> energy;
  std::vector<Stream> streams;
  std::uint64_t dropped_streams = 0;
  std::optional<Timeline> timeline;
  std::vector<Usage> usage;
};

std::string to_json(const Report& report);

}  // namespace elastic::report
