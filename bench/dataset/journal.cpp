#include "journal.h"

#include <bit>
#include <fstream>
#include <stdexcept>

namespace dataset {

Journal::Journal(std::string path) : path_(std::move(path)) {
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    ends_in_a_line_ = file.eof();
    Json row = Json::parse(line, nullptr, false);
    if (!row.is_object() || !row["name"].is_string()) continue;
    const std::string name = row["name"];
    rows_[name] = std::move(row);
  }
}

void Journal::add(const std::string& name, Json row) {
  row["name"] = name;
  std::ofstream file(path_, std::ios::app);
  file << (ends_in_a_line_ ? "\n" : "") << row.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n'
       << std::flush;
  if (!file) throw std::runtime_error("cannot write " + path_);
  ends_in_a_line_ = false;
  rows_[name] = std::move(row);
}

Json describe(const Job& job) { return {{"family", job.kernel->name}, {"n", job.size.n}, {"k", job.size.k}}; }

Job job_in(const Json& description) {
  const Job job{&kernel_named(description.at("family").get<std::string>()), {description.at("n"), description.at("k")}};
  if (!std::has_single_bit(job.size.n) || job.size.k == 0) throw std::runtime_error("no row can be of " + job.name());
  return job;
}

}  // namespace dataset
