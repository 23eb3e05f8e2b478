#pragma once

// A library that stands between the hooks and the fake driver for every forwarded call, most of which the fake lacks.

#include <cuda.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace any_call {

using Words = std::array<std::uintptr_t, 9>;

/// It answers the next call of this thread, in the driver's place.
__attribute__((visibility("default"))) void set_answer(std::function<CUresult(const Words&)> answer);

struct Row {
  const char* symbol;
  std::string_view kind;
  int count;
  int stream;
};

__attribute__((visibility("default"))) std::vector<Row> rows();

}  // namespace any_call
