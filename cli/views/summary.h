#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/kernel_names.h"
#include "views/report_file.h"
#include "views/stream_history.h"
#include "views/throughput.h"

namespace elastic::cli::views {

/// To one of the user's questions.
struct Answer {
  std::optional<bool> is_yes;  ///< Empty if the report cannot tell.
  std::string text;
};

/// The kernels that had native launches for one reason, by their native GPU time.
struct NativeGroup {
  std::string reason;
  std::string remedy;
  std::vector<std::size_t> kernels;
  std::uint64_t launches = 0;
  double gpu_seconds = 0;
};

/// What a report comes to. A kernel is an index into the report's.
struct Summary {
  Answer was_active;
  Answer helped;
  Throughput throughput;
  std::vector<std::string> caveats;  ///< What the report lacks.
  report_file::ByMode<std::uint64_t> launches;
  report_file::ByMode<double> gpu_seconds;  ///< Of kernels and graphs.
  std::vector<StreamHistory> streams;
  std::vector<KernelNames> names;          ///< Of each kernel.
  std::vector<std::size_t> by_gpu_time;    ///< Every kernel, the longest first; those not timed by their launches.
  std::vector<std::size_t> stayed_native;  ///< Those with a native launch, likewise.
  std::vector<NativeGroup> native_groups;  ///< The longest first.
};

/// A sentence for each cause that kept some of these streams from gaining.
std::vector<std::string> causes_of(std::span<const report_file::Stream> streams);

Summary summarise(const report_file::Report& report);

}  // namespace elastic::cli::views
