#pragma once

#include <chrono>
#include <cstdint>

#include "analyse/sampler.h"
#include "record.h"
#include "watch/runtime.h"

namespace elastic::tracer {

/// That this thread has passed.
inline thread_local std::uint64_t barriers = 0;

/// Where a region is in the program.
struct Origin {
  const void* body;    ///< The function for each thread.
  const void* caller;  ///< Where the call that begins it returns to.
  const char* source = nullptr;
};

/// Times one call of a region while it lives, after taking a sample of it if one is due. Nested regions are parts of
/// the outermost.
class WatchedCall {
 public:
  WatchedCall(const Runtime& runtime, const Origin& origin, Subject subject);
  WatchedCall(const WatchedCall&) = delete;
  WatchedCall& operator=(const WatchedCall&) = delete;
  ~WatchedCall();

 private:
  RegionRecord* record_ = nullptr;
  Sample* sample_ = nullptr;
  std::uint64_t barriers_before_ = barriers;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace elastic::tracer
