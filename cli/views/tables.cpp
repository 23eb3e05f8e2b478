#include "views/tables.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "support/text.h"
#include "views/figures.h"
#include "views/usage_table.h"

namespace elastic::cli::views {
namespace {

using report_file::Kernel;
using report_file::Report;
using report_file::Stream;

constexpr std::size_t kStreamNameColumns = 24;
constexpr std::size_t kBarColumns = 10;

/// How much of a long report is shown.
struct Extent {
  std::size_t rows = 15;
  std::size_t kernels_of_a_reason = 3;
  std::size_t name_columns = 100;
};

Extent extent_for(const Terminal& terminal, bool lists_all) {
  constexpr std::size_t kOtherColumns = 48;
  constexpr std::size_t kShortestName = 30;
  if (lists_all) return {SIZE_MAX, SIZE_MAX, SIZE_MAX};
  if (terminal.columns == 0) return {};
  return {.name_columns = std::max(terminal.columns, kOtherColumns + kShortestName) - kOtherColumns};
}

template <class Item>
std::span<const Item> first(std::size_t count, const std::vector<Item>& items) {
  return std::span(items).first(std::min(count, items.size()));
}

std::string the_rest(std::size_t shown, std::size_t all, std::string_view noun, std::size_t indent,
                     const Terminal& terminal) {
  if (all <= shown) return "";
  return terminal.paragraph(concat("and ", counted(all - shown, concat("more ", noun)), "; --all lists them"), indent,
                            Colour::faint);
}

std::string heading_of(const Report& report, const Terminal& terminal) {
  const std::string command = command_of(report);
  const std::string circumstances = circumstances_of(report);
  return (command.empty() ? "" : terminal.paragraph(command, 0, Colour::bold)) +
         (circumstances.empty() ? "" : terminal.paragraph(circumstances, 0, Colour::faint));
}

Cell word_for(const Answer& answer) {
  if (!answer.is_yes) return {"Unclear", Colour::yellow};
  return *answer.is_yes ? Cell("Yes", Colour::green) : Cell("No", Colour::yellow);
}

std::string answer_to(std::string_view question, const Answer& answer, const Terminal& terminal) {
  const Cell cell = word_for(answer);
  const std::string word = terminal.paint(cell.colour, cell.text + '.');
  return concat(terminal.paint(Colour::bold, question), ' ', word, '\n', terminal.paragraph(answer.text, 2));
}

std::string progress_bar(double progress) {
  const auto filled = static_cast<std::size_t>(std::lround(std::min(progress, 1.0) * kBarColumns));
  return concat(std::string(filled, '#'), std::string(kBarColumns - filled, '.'), ' ', percent_text(progress));
}

std::vector<Stream> busiest_first(std::vector<Stream> streams) {
  std::ranges::stable_sort(streams, std::greater(),
                           [](const Stream& stream) { return std::pair(stream.share.has_value(), stream.launches); });
  return streams;
}

/// Empty unless some stream has served requests or paused for them.
std::string latency_table(std::span<const Stream> streams, const Terminal& terminal) {
  Table table({">STREAM", "NAME", ">REQUESTS", ">P50", ">P99", ">TARGET", ">YIELDED"});
  const auto time = [](double microseconds) { return microseconds > 0 ? duration_text(microseconds / 1e6) : "-"; };
  bool has_rows = false;
  std::string misses;
  for (const Stream& stream : streams) {
    if (!stream.requests && stream.yielded_us == 0) continue;
    const report_file::Requests requests = stream.requests.value_or(report_file::Requests());
    table.add_row({concat(stream.id), shortened(stream.name, kStreamNameColumns),
                   stream.requests ? grouped(requests.count) : "-", time(requests.p50_us), time(requests.p99_us),
                   time(requests.target_us.value_or(0)), time(stream.yielded_us)});
    has_rows = true;
    if (!requests.cause.empty()) {
      misses += terminal.paragraph(concat("Stream ", stream.id, " misses its target: ", requests.cause, '.'), 0,
                                   Colour::yellow);
    }
  }
  return has_rows ? concat('\n', table.render(terminal), misses) : "";
}

/// Once a stream has ended it holds no share, so its mode is that of its last plan.
std::string stream_table(std::span<const Stream> streams, bool has_ended, const Terminal& terminal) {
  Table table({">STREAM", "NAME", ">GPU", ">LAUNCHES", ">STEP", "PROGRESS", "MODE", "SHARE"});
  for (const Stream& stream : streams) {
    const auto& share = stream.share;
    const report_file::Outcome outcome = stream.outcome.value_or(report_file::Outcome());
    const Mode last = has_ended ? outcome.mechanism : Mode::native;
    const Mode mode = share ? share->mode : last;
    table.add_row({concat(stream.id), shortened(stream.name, kStreamNameColumns),
                   stream.gpu ? concat(*stream.gpu) : "-", grouped(stream.launches),
                   outcome.step_us ? duration_text(*outcome.step_us / 1e6) : "-",
                   stream.progress ? progress_bar(*stream.progress) : "-",
                   mode != Mode::native ? Cell(std::string(name_of(mode)), Colour::green) : Cell("native"),
                   share ? share_text(share->first_sm, share->sms, share->of_each_sm) : "-"});
  }
  std::string text = table.render(terminal);
  for (const std::string& line : causes_of(streams)) text += terminal.paragraph(line, 0, Colour::yellow);
  return text + latency_table(streams, terminal);
}

std::string time_in(const Kernel& kernel, std::optional<Mode> mode) {
  if (!kernel.gpu_seconds) return "-";
  return duration_text(mode ? (*kernel.gpu_seconds)[*mode] : kernel.gpu_seconds->total());
}

Cell usual_mode(const Kernel& kernel) {
  if (kernel.launches.elastic() == 0) return {kernel.launches.total() == 0 ? "-" : "native", Colour::yellow};
  Mode mode = Mode::loop;
  for (const Mode other : std::span(kModes).subspan(1)) {
    if (kernel.launches[other] > kernel.launches[mode]) mode = other;
  }
  const double part = static_cast<double>(kernel.launches[mode]) / static_cast<double>(kernel.launches.total());
  return {concat(name_of(mode), part < 1 ? ' ' + percent_text(part) : ""), Colour::green};
}

std::string kernel_table(const Report& report, const Summary& summary, const Extent& extent, const Terminal& terminal) {
  Table table({">GPU TIME", ">PART", ">LAUNCHES", "MODE", "KERNEL"});
  const double seconds = summary.gpu_seconds.total();
  for (const std::size_t index : first(extent.rows, summary.by_gpu_time)) {
    const Kernel& kernel = report.kernels[index];
    table.add_row({time_in(kernel, std::nullopt),
                   kernel.gpu_seconds && seconds > 0 ? percent_text(kernel.gpu_seconds->total() / seconds) : "-",
                   grouped(kernel.launches.total()), usual_mode(kernel),
                   shortened(summary.names[index].full, extent.name_columns)});
  }
  return table.render(terminal) + the_rest(extent.rows, report.kernels.size(), "kernel", 0, terminal);
}

std::string native_section(const Report& report, const Summary& summary, const Extent& extent,
                           const Terminal& terminal) {
  std::string text = terminal.paragraph("Why launches stayed native", 0, Colour::bold);
  for (const NativeGroup& group : first(extent.rows, summary.native_groups)) {
    text +=
        '\n' + terminal.paragraph(group.reason.empty() ? "no reason was recorded" : group.reason, 2, Colour::yellow);
    Table table({"", ">", ">", ""});
    for (const std::size_t index : first(extent.kernels_of_a_reason, group.kernels)) {
      const Kernel& kernel = report.kernels[index];
      const std::uint64_t launches = kernel.launches[Mode::native];
      table.add_row({"  ", time_in(kernel, Mode::native), grouped(launches) + (launches == 1 ? " launch" : " launches"),
                     shortened(summary.names[index].full, extent.name_columns)});
    }
    text += table.render(terminal) + the_rest(extent.kernels_of_a_reason, group.kernels.size(), "kernel", 4, terminal);
    if (!group.remedy.empty()) text += terminal.paragraph("Remedy: " + group.remedy, 4);
  }
  return text + the_rest(extent.rows, summary.native_groups.size(), "reason", 2, terminal);
}

std::string kernel_sections(const Report& report, const Summary& summary, const Extent& extent,
                            const Terminal& terminal) {
  std::string text;
  if (!report.kernels.empty()) text += '\n' + kernel_table(report, summary, extent, terminal);
  if (!summary.native_groups.empty()) text += '\n' + native_section(report, summary, extent, terminal);
  return text;
}

std::string usage_section(std::span<const Report> reports, const Terminal& terminal) {
  const std::string table = usage_table(reports, terminal);
  return table.empty() ? "" : concat('\n', terminal.paragraph("Usage", 0, Colour::bold), table);
}

std::string process_table(const MergedReports& merged, const Terminal& terminal) {
  Table table({"JOB", ">RANK", ">PID", ">TIME", ">LAUNCHES", "ACTIVE", "HELPED", "FILE"});
  for (std::size_t index = 0; index < merged.parts.size(); ++index) {
    const MergedReports::Part& part = merged.parts[index];
    const auto& process = merged.processes[index].process;
    table.add_row({process && !process->job.empty() ? shortened(process->job, kStreamNameColumns) : "-",
                   process && process->rank ? concat(*process->rank) : "-", process ? concat(process->pid) : "-",
                   process ? duration_text(process->seconds) : "-", grouped(part.launches.total()),
                   word_for(part.was_active), word_for(part.helped), part.path});
    for (const std::string& caveat : part.caveats) table.add_note(caveat);
  }
  return table.render(terminal);
}

}  // namespace

std::string report_table(const Report& report, const Summary& summary, const Terminal& terminal, bool lists_all) {
  const Extent extent = extent_for(terminal, lists_all);
  std::string text = heading_of(report, terminal);
  for (const std::string& caveat : summary.caveats) text += terminal.paragraph(caveat, 0, Colour::yellow);
  if (!text.empty()) text += '\n';
  text += answer_to("Was it active?", summary.was_active, terminal);
  text += answer_to("Did it help?", summary.helped, terminal);
  if (!report.streams.empty()) {
    text += '\n' + stream_table(first(extent.rows, busiest_first(report.streams)), true, terminal);
    text += the_rest(extent.rows, report.streams.size(), "stream", 0, terminal);
  }
  if (report.energy)
    text += '\n' + terminal.paragraph("Energy", 0, Colour::bold) + terminal.paragraph(energy_text(*report.energy), 2);
  return text + usage_section({&report, 1}, terminal) + kernel_sections(report, summary, extent, terminal);
}

std::string merged_table(const MergedReports& merged, const Terminal& terminal, bool lists_all) {
  return concat(terminal.paragraph(counted(merged.parts.size(), "process", "processes"), 0, Colour::bold), '\n',
                process_table(merged, terminal), usage_section(merged.processes, terminal),
                kernel_sections(merged.whole, merged.summary, extent_for(terminal, lists_all), terminal));
}

std::string top_table(const std::vector<Report>& processes, const Terminal& terminal) {
  // First, since a full screen cuts off the end.
  std::string text = usage_table(processes, terminal);
  for (const Report& process : processes) {
    text += concat(text.empty() ? "" : "\n", heading_of(process, terminal));
    if (process.energy) text += terminal.paragraph(energy_text(*process.energy), 0, Colour::faint);
    text += process.streams.empty() ? "No stream has launched yet.\n"
                                    : stream_table(busiest_first(process.streams), false, terminal);
  }
  return text;
}

}  // namespace elastic::cli::views
