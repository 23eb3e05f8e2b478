#pragma once

#include <cuda.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "registry/stream.h"

namespace elastic::launch {

/// Finds the streams that work together with one of higher priority. They are one tenant with it, and never pause.
class Joins {
 public:
  using Clock = registry::Clock;

  static bool is_joined(const registry::Stream& stream, Clock::time_point now) {
    return now - stream.latency.joined_at.load(std::memory_order_relaxed) < kLastsFor;
  }

  void note_record(CUevent event, registry::Stream& stream) {
    const std::lock_guard lock(mutex_);
    record_of(event) = {event, stream.shared_from_this()};
  }

  /// Returns whether that joins a stream which has checkpoints, and was not joined.
  bool note_wait(registry::Stream& stream, CUevent event, Clock::time_point now) {
    const std::lock_guard lock(mutex_);
    const Record& record = record_of(event);
    if (!record.stream || record.event != event || record.stream->context != stream.context) return false;
    registry::Stream& other = *record.stream;
    const auto count_paused = [&] {
      return std::ranges::count_if(std::array{&stream, &other}, [now](const registry::Stream* each) {
        return each->latency.has_checkpoints && !is_joined(*each, now);
      });
    };
    const auto paused_before = count_paused();
    if (other.priority != stream.priority) {
      (other.priority > stream.priority ? other : stream).latency.joined_at = now;
    } else {
      stream.latency.joined_at = other.latency.joined_at =
          std::max(stream.latency.joined_at.load(), other.latency.joined_at.load());
    }
    return count_paused() < paused_before;
  }

  /// Longer than most programs' steps. A join while a program starts is then forgotten.
  static constexpr std::chrono::seconds kLastsFor{2};

 private:
  struct Record {
    CUevent event = nullptr;
    std::shared_ptr<registry::Stream> stream;
  };

  Record& record_of(CUevent event) { return records_[reinterpret_cast<std::uintptr_t>(event) % records_.size()]; }

  std::mutex mutex_;
  std::array<Record, 1021> records_;
};

}  // namespace elastic::launch
