#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "views/report_file.h"

// Figures and names as every view words them.
namespace elastic::cli::views {

/// "1,234,567"
std::string grouped(std::uint64_t count);

/// "5.12 kJ" for 5120.4 and "J".
std::string with_prefix(double number, std::string_view unit);

/// In the unit that suits it: "870 us", "12.5 s".
std::string duration_text(double seconds);

/// "512 MiB", "1.50 GiB"
std::string bytes_text(double bytes);

/// Never "0%" or "100%" for a fraction that is neither.
std::string percent_text(double fraction);

/// "88% of each of SMs 0-131", "SMs 0-47"
std::string share_text(std::uint64_t first_sm, std::uint64_t sms, double of_each_sm);

/// "5.12 kJ over 12.4 s, 413 W on average; energy-delay product 63.5 kJ s"
std::string energy_text(const report_file::Energy& energy);

/// "solver (stream 13)", "stream 14"
std::string label_of(const report_file::Stream& stream);

/// The command line, cut to a length that suits a title; empty if the report has none.
std::string command_of(const report_file::Report& report);

/// "job 71, pid 4242, rank 3, policy auto, 12.5 s, NVIDIA H100 80GB HBM3 (132 SMs)"
std::string circumstances_of(const report_file::Report& report);

}  // namespace elastic::cli::views
