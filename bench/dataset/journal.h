#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "job.h"

namespace dataset {

using Json = nlohmann::json;

/// The rows of a data set, a line of JSON each. A run that is killed loses at most the row that it was writing.
class Journal {
 public:
  explicit Journal(std::string path);

  /// By their "name".
  const std::map<std::string, Json>& rows() const { return rows_; }
  void add(const std::string& name, Json row);

 private:
  std::string path_;
  std::map<std::string, Json> rows_;
  bool ends_in_a_line_ = false;
};

Json describe(const Job& job);
Job job_in(const Json& description);

}  // namespace dataset
