#pragma once

#include <span>
#include <string>

#include "terminal/terminal.h"
#include "views/report_file.h"

namespace elastic::cli::views {

/// A row for each process on each GPU, and a total where a job has several there. Empty if none counts its usage.
std::string usage_table(std::span<const report_file::Report> reports, const Terminal& terminal);

}  // namespace elastic::cli::views
