#pragma once

#include <cuda.h>

#include <vector>

#include "driver/api.h"
#include "limits/allowance.h"

namespace elastic::limits {

/// Timed events of one context, for reuse. They end with it.
class Events {
 public:
  explicit Events(CUcontext context) : context_(context) {}

  /// Null if it fails.
  CUevent record_in(CUstream stream) {
    CUevent event = nullptr;
    if (!spare_.empty()) event = spare_.back(), spare_.pop_back();
    if (!driver::ensure_event_in(context_, event, CU_EVENT_DEFAULT)) return nullptr;
    if (driver::api().cuEventRecord(event, stream) == CUDA_SUCCESS) return event;
    give_back(event);
    return nullptr;
  }

  void give_back(CUevent event) {
    if (event != nullptr) spare_.push_back(event);
  }

  /// After an error nothing more will run.
  static bool has_passed(CUevent event) { return driver::api().cuEventQuery(event) != CUDA_ERROR_NOT_READY; }

  static Seconds between(CUevent start, CUevent end) {
    float milliseconds = 0;
    if (start != nullptr) driver::api().cuEventElapsedTime(&milliseconds, start, end);
    return Seconds(milliseconds / 1e3);
  }

 private:
  const CUcontext context_;
  std::vector<CUevent> spare_;
};

}  // namespace elastic::limits
