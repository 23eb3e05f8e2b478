#include "launch/gate/stream_locks.h"

#include <algorithm>
#include <thread>

#include "registry/clock.h"

namespace elastic::launch {

using registry::Clock;

namespace {

constinit thread_local std::uint32_t closed_by_this_thread = 0;

/// Another thread opens its stream lock once the driver has taken its pieces, however long that is. But a signal
/// handler may have interrupted the call that closed it.
Clock::time_point end_of_waiting() {
  return closed_by_this_thread == 0 ? Clock::time_point::max() : Clock::now() + registry::kLongestHold;
}

}  // namespace

void StreamLocks::Hold::wait_until_open() {
  const Clock::time_point deadline = end_of_waiting();
  const auto must_wait = [&](std::uint32_t word) {
    return (word >= kClosed || stream_locks_.closed_for_all_ != 0) && Clock::now() < deadline;
  };
  do {
    own_.fetch_sub(1);
    while (must_wait(own_.load())) std::this_thread::yield();
  } while (must_wait(own_.fetch_add(1)));
}

// Whoever closes a word after we have seen it open finds this call counted, and opens it again.
void StreamLocks::Hold::wait_for_every_stream() const {
  const Clock::time_point deadline = end_of_waiting();
  for (const std::atomic<std::uint32_t>& word : stream_locks_.words_) {
    while (word >= kClosed && Clock::now() < deadline) std::this_thread::yield();
  }
}

bool StreamLocks::Hold::has_company() const {
  const auto has_calls = [](const std::atomic<std::uint32_t>& word) { return word % kClosed != 0; };
  if (own_ % kClosed > 1 || has_calls(stream_locks_.words_.back())) return true;
  if (closes_legacy_ && has_calls(stream_locks_.words_.front())) return true;
  return is_legacy() && std::any_of(stream_locks_.words_.begin() + 1, stream_locks_.words_.end(), has_calls);
}

bool StreamLocks::Hold::close(bool is_blocking) {
  // A launch takes a few microseconds, and a call that takes longer is probably waiting for the GPU.
  constexpr std::chrono::microseconds kPatience{50};
  if (is_closed_) return true;
  if (has_unseen_calls_) return false;
  is_closed_ = true;
  ++closed_by_this_thread;
  closes_legacy_ = is_blocking && !is_legacy();
  own_ += kClosed;
  if (closes_legacy_) stream_locks_.words_.front() += kClosed;
  if (is_legacy()) ++stream_locks_.closed_for_all_;
  if (!has_company()) return true;
  const Clock::time_point deadline = Clock::now() + kPatience;
  while (Clock::now() < deadline) {
    if (!has_company()) return true;
  }
  open();
  return false;
}

void StreamLocks::Hold::open() {
  is_closed_ = false;
  if (is_legacy()) --stream_locks_.closed_for_all_;
  if (closes_legacy_) stream_locks_.words_.front() -= kClosed;
  own_ -= kClosed;
  --closed_by_this_thread;
}

}  // namespace elastic::launch
