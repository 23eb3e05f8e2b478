#pragma once

#include <algorithm>
#include <string_view>

#include "predict/counts.h"
#include "predict/host_time.h"
#include "predict/inputs.h"
#include "predict/sample.h"
#include "support/text.h"

// A list calls `put(name, value)` for each of a model's inputs, so that names and values cannot part.
namespace elastic::predict {

template <class List>
std::vector<std::string> names_from(const List& list) {
  std::vector<std::string> names;
  list([&](std::string_view name, double, std::string_view prefix = "") { names.push_back(concat(prefix, name)); });
  return names;
}

template <class List>
Inputs values_from(const List& list) {
  Inputs inputs;
  list([&](std::string_view, double value, std::string_view = "") {
    inputs.push_back(static_cast<float>(std::clamp(value, -kMostCount, kMostCount)));
  });
  return inputs;
}

template <class Put>
void list_parts(const HostSeconds& seconds, const Put& put) {
  const double total = seconds.total();
  put("host_issue_part", seconds.issue / total);
  put("host_chain_part", seconds.chains / total);
  put("host_misprediction_part", seconds.mispredictions / total);
  put("host_stream_part", seconds.streams / total);
  put("host_miss_part", seconds.misses / total);
  put("host_sharing_part", seconds.sharing / total);
}

}  // namespace elastic::predict
