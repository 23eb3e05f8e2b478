#include "views/stream_history.h"

#include <algorithm>
#include <map>

namespace elastic::cli::views {

using namespace report_file;

std::vector<StreamHistory> histories_of(const report_file::Report& report) {
  std::map<std::uint64_t, StreamHistory> by_id;
  for (const report_file::Stream& stream : report.streams) by_id[stream.id].stream = stream;
  if (report.timeline) {
    for (const Span& row : report.timeline->spans) by_id[row.stream].spans.push_back(row);
    for (const ShareChange& row : report.timeline->shares) by_id[row.stream].shares.push_back(row);
    for (const ProgressSample& row : report.timeline->progress) by_id[row.stream].progress.push_back(row);
  }
  std::vector<StreamHistory> histories;
  histories.reserve(by_id.size());
  for (auto& [id, history] : by_id) {
    history.stream.id = id;
    histories.push_back(std::move(history));
  }
  return histories;
}

std::uint64_t sms_of_gpu(const report_file::Report& report, const StreamHistory& history) {
  const std::size_t gpu = history.stream.gpu.value_or(0);
  if (gpu < report.gpus.size() && report.gpus[gpu].sms > 0) return report.gpus[gpu].sms;
  std::uint64_t reach = 1;
  if (!report.timeline) return reach;
  for (const ShareChange& share : report.timeline->shares) reach = std::max(reach, share.first_sm + share.sms);
  return reach;
}

}  // namespace elastic::cli::views
