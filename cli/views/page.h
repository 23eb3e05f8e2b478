#pragma once

#include <string>

#include "views/report_file.h"
#include "views/summary.h"

namespace elastic::cli::views {

/// One HTML file that needs no other: the files of views/page, with the report's figures as JSON.
std::string page_of(const report_file::Report& report, const Summary& summary);

}  // namespace elastic::cli::views
