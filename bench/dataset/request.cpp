#include "request.h"

#include <algorithm>
#include <filesystem>

#include "support/text.h"
#include "support/user_text.h"

namespace dataset {
namespace {

using elastic::concat;
using elastic::Error;
using elastic::Result;

Result<> take_families(std::string_view names, Request& request) {
  for (const std::string_view name : elastic::split(names, ",")) {
    const auto family = std::ranges::find(families(), name, &Kernel::name);
    if (family == families().end()) return Error{concat("there is no family ", elastic::in_quotes(name))};
    request.families.push_back(&*family);
  }
  return {};
}

Result<> take_value(std::string_view option, std::string_view value, Request& request) {
  if (option == "--only" && !value.empty()) return take_families(value, request);
  const std::optional<double> number = elastic::decimal_number(value);
  if (option == "--time" && !value.empty()) {
    request.model_to_time = value;
  } else if (option == "--regions" && std::filesystem::is_regular_file(value)) {
    request.regions = value;
  } else if (option == "--seconds" && number) {
    request.seconds = *number;
  } else if (option == "--cpu-watts" && number > 0.0) {
    request.cpu_watts = number;
  } else if (option == "--threads" && number >= 1.0 && number <= 4096.0) {
    request.threads = number;
  } else {
    return Error{concat("cannot take ", elastic::in_quotes(elastic::trimmed(concat(option, ' ', value))))};
  }
  return {};
}

}  // namespace

std::vector<Job> Request::jobs() const {
  std::vector<Job> all;
  for (const Word halvings : {0, 4, 8}) {
    if (is_small && halvings != 8) continue;
    for (const Kernel* kernel : families) {
      const Word n = Word{1} << (kernel->sizes.log2_n - halvings);
      all.push_back({kernel, {n, kernel->sizes.small_k}});
      if (kernel->sizes.large_k != kernel->sizes.small_k) all.push_back({kernel, {n, kernel->sizes.large_k}});
    }
  }
  return all;
}

Result<Request> parse_request(std::span<const std::string_view> words) {
  Request request;
  for (std::size_t next = 0; next < words.size();) {
    const std::string_view word = words[next++];
    if (word == "--small") {
      request.is_small = true;
    } else if (word == "--no-pairs") {
      request.has_pairs = false;
    } else if (word == "--cpu-only") {
      request.is_cpu_only = true;
    } else if (word == "--tables-only") {
      request.is_tables_only = true;
    } else if (!word.starts_with('-') && request.folder.empty()) {
      request.folder = word;
    } else if (const Result<> taken = take_value(word, next < words.size() ? words[next++] : "", request); !taken) {
      return taken.error();
    }
  }
  if (request.folder.empty()) return Error{"FOLDER is missing"};
  if (request.families.empty()) {
    for (const Kernel& family : families()) request.families.push_back(&family);
  }
  return request;
}

}  // namespace dataset
