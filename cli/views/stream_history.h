#pragma once

#include <cstdint>
#include <vector>

#include "views/report_file.h"

namespace elastic::cli::views {

/// One stream's rows of the timeline, in order of time.
struct StreamHistory {
  report_file::Stream stream;  ///< Only its id, if the report does not list it.
  std::vector<report_file::Span> spans;
  std::vector<report_file::ShareChange> shares;
  std::vector<report_file::ProgressSample> progress;
};

/// Every stream that the report lists or its timeline names, by id.
std::vector<StreamHistory> histories_of(const report_file::Report& report);

/// The SMs of the stream's GPU; if the report does not say, as many as any share reaches.
std::uint64_t sms_of_gpu(const report_file::Report& report, const StreamHistory& history);

}  // namespace elastic::cli::views
