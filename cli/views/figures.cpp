#include "views/figures.h"

#include <array>
#include <vector>

#include "support/text.h"
#include "terminal/terminal.h"

namespace elastic::cli::views {
namespace {

constexpr std::size_t kLongestCommand = 400;
constexpr std::size_t kLongestStreamName = 200;

std::string three_digits(double number) { return fixed(number, number < 9.995 ? 2 : (number < 99.95 ? 1 : 0)); }

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text += concat(text.empty() ? "" : separator, part);
  return text;
}

}  // namespace

std::string grouped(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, 1, ',');
  return digits;
}

std::string with_prefix(double number, std::string_view unit) {
  constexpr std::array kPrefixes = {"", "k", "M", "G", "T"};
  std::size_t step = 0;
  for (; number >= 999.5 && step + 1 < kPrefixes.size(); ++step) number /= 1000;
  return concat(three_digits(number), ' ', kPrefixes[step], unit);
}

std::string duration_text(double seconds) {
  if (seconds == 0) return "0 s";
  if (seconds < 999.5e-6) return three_digits(seconds * 1e6) + " us";
  if (seconds < 999.5e-3) return three_digits(seconds * 1e3) + " ms";
  if (seconds < 600) return three_digits(seconds) + " s";
  return seconds < 7200 ? three_digits(seconds / 60) + " min" : three_digits(seconds / 3600) + " h";
}

std::string bytes_text(double bytes) {
  constexpr std::array kUnits = {" KiB", " MiB", " GiB", " TiB"};
  if (bytes < 1024) return fixed(bytes, 0) + " B";
  std::size_t step = 0;
  for (bytes /= 1024; bytes >= 1024 && step + 1 < kUnits.size(); ++step) bytes /= 1024;
  return three_digits(bytes) + kUnits[step];
}

std::string percent_text(double fraction) {
  if (fraction > 0 && fraction < 0.01) return "<1%";
  if (fraction > 0.99 && fraction < 1) return ">99%";
  return fixed(fraction * 100, 0) + '%';
}

std::string share_text(std::uint64_t first_sm, std::uint64_t sms, double of_each_sm) {
  if (sms == 0) return "no SM";
  const std::string range = concat("SMs ", first_sm, '-', first_sm + sms - 1);
  return of_each_sm >= 1 ? range : concat(percent_text(of_each_sm), " of each of ", range);
}

std::string energy_text(const report_file::Energy& energy) {
  const std::string power =
      energy.seconds > 0 ? concat(", ", with_prefix(energy.joules / energy.seconds, "W"), " on average") : "";
  return concat(with_prefix(energy.joules, "J"), " over ", duration_text(energy.seconds), power,
                "; energy-delay product ", with_prefix(energy.energy_delay_product, "J s"));
}

std::string label_of(const report_file::Stream& stream) {
  if (stream.name.empty()) return concat("stream ", stream.id);
  return concat(shortened(stream.name, kLongestStreamName), " (stream ", stream.id, ')');
}

std::string command_of(const report_file::Report& report) {
  return report.process ? shortened(joined(report.process->command, " "), kLongestCommand) : "";
}

std::string circumstances_of(const report_file::Report& report) {
  std::vector<std::string> parts;
  if (report.process && !report.process->job.empty())
    parts.push_back("job " + shortened(report.process->job, kLongestCommand));
  if (report.process) parts.push_back(concat("pid ", report.process->pid));
  if (report.process && report.process->rank) parts.push_back(concat("rank ", *report.process->rank));
  if (!report.policy.empty()) parts.push_back("policy " + report.policy);
  if (report.process) parts.push_back(duration_text(report.process->seconds));
  if (report.gpus.size() == 1) parts.push_back(concat(report.gpus[0].name, " (", report.gpus[0].sms, " SMs)"));
  if (report.gpus.size() > 1) parts.push_back(concat(report.gpus.size(), " GPUs"));
  return joined(parts, ", ");
}

}  // namespace elastic::cli::views
