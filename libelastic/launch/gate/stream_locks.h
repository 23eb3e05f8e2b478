#pragma once

#include <cuda.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "support/reason.h"

namespace elastic::launch {

/// One call of the program's may become several of ours: slices, a hop, pieces of a copy. Work that another thread
/// queued between them would see it half done, so such a call first keeps the others out of its stream.
class StreamLocks {
 public:
  /// For a call that orders a whole context, or whose stream is not known.
  static constexpr CUstream kEveryStream = nullptr;

  /// The program can queue work by a call that takes no stream lock.
  static void never_close() { has_unseen_calls_ = true; }

  /// Why `close` has failed.
  static Reason refusal() { return has_unseen_calls_ ? Reason::newer_driver_call : Reason::shared_stream; }

  /// Every call that queues work holds one for as long as it lasts. The default stream must be named.
  class Hold {
   public:
    Hold(StreamLocks& stream_locks, CUstream stream) : stream_locks_(stream_locks), own_(stream_locks.of(stream)) {
      if (own_.fetch_add(1) >= kClosed || stream_locks.closed_for_all_ != 0) wait_until_open();
      if (stream == kEveryStream) wait_for_every_stream();
    }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() {
      if (is_closed_) open();
      own_.fetch_sub(1, std::memory_order_release);
    }

    /// Keeps other calls out from now on. False if one that is in progress does not end at once. A stream that
    /// `is_blocking` is ordered with the legacy stream, and that with all such streams.
    bool close(bool is_blocking);

   private:
    bool is_legacy() const { return &own_ == &stream_locks_.words_.front(); }
    bool has_company() const;
    void wait_until_open();
    void wait_for_every_stream() const;
    void open();

    StreamLocks& stream_locks_;
    std::atomic<std::uint32_t>& own_;
    bool is_closed_ = false;
    bool closes_legacy_ = false;
  };

 private:
  /// A word counts calls below this, and closings in multiples of it.
  static constexpr std::uint32_t kClosed = 1U << 16;
  static constexpr std::uint32_t kWords = 1021;

  /// Streams may share a word, which only makes them wait. The first is the legacy stream's, and the last is for calls
  /// in every stream.
  std::atomic<std::uint32_t>& of(CUstream stream) {
    if (stream == CU_STREAM_LEGACY) return words_.front();
    if (stream == kEveryStream) return words_.back();
    const auto key = stream == CU_STREAM_PER_THREAD ? static_cast<std::uintptr_t>(pthread_self())
                                                    : reinterpret_cast<std::uintptr_t>(stream);
    return words_[1 + key % kWords];
  }

  static inline constinit std::atomic<bool> has_unseen_calls_{false};

  std::array<std::atomic<std::uint32_t>, 2 + kWords> words_{};
  alignas(64) std::atomic<std::uint32_t> closed_for_all_{0};
};

}  // namespace elastic::launch
