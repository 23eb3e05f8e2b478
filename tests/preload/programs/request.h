#pragma once

#include <elastic/elastic.h>

#include <string>

#include "tests/preload/programs/program.h"

namespace program {

/// SHARE, wWORKERS or FIRST_SM+SMS; empty for none.
elastic_size size_from(const std::string& text);

void print_text(const std::string& name, const std::string& text);

/// A launch through the API.
struct Request {
  Request(const Code& code, const std::string& kernel, CUstream stream, const std::string& size = option("size"));

  /// Prints the tag and the outcome, and the cause of a failure.
  elastic_status run(elastic_job** job = nullptr) const;

  Launch launch;
  elastic_launch_config config = ELASTIC_LAUNCH_INIT;
};

}  // namespace program
