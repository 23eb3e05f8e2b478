#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "peers/pause_page.h"
#include "plan/pause_rule.h"
#include "registry/stream.h"

namespace elastic::launch {

/// Follows the requests of one stream, and pauses batch work while they run. A request ends when the stream reaches a
/// mark that no launch follows. It calls no driver function.
class Server {
 public:
  using Clock = registry::Clock;

  /// Whom it pauses. A page may be null.
  struct Pages {
    peers::PausePage* own = nullptr;
    peers::PausePage* shared = nullptr;
  };

  /// Whether it follows this stream.
  bool is_of(const registry::Stream& stream) const { return stream_id_.load() == stream.id + 1; }
  /// Fails if it has another that is in use. The stream's marks go to `mark`.
  bool take(registry::Stream& stream, const std::atomic<std::uint32_t>& mark, std::uint32_t own_bit, double target_ms,
            Clock::time_point now);

  /// Before a launch. A single kernel gains nothing from a pause, so such a request is followed only with `times_all`.
  /// Returns whether `look` has something new to follow.
  bool note_launch(Clock::time_point now, std::uint32_t kernels, Pages pages, bool times_all);
  /// The program may be about to wait for the stream. Gives the mark to queue in it, if one is needed.
  std::optional<std::uint32_t> take_mark(Clock::time_point now);
  /// The program has found the stream idle.
  void note_idle(Clock::time_point now);
  /// Around a wait for the whole context, which has no stream for a mark.
  void begin_wait(Clock::time_point now);
  void end_wait(Clock::time_point now);

  /// Returns how soon to look again. It never waits for the program's threads.
  Clock::duration look(Clock::time_point now);

  std::mutex marking;  ///< Held from taking a mark until it is queued.

 private:
  struct Running {
    Clock::time_point begun;
    Clock::time_point last_end;  ///< When it last got a mark, or else began.
    std::uint32_t kernels = 0;
    std::optional<plan::Duration> delay;
    bool met_checkpoints = false;
    bool is_followed = false;
    bool is_marked = false;
    bool is_awaited = false;
  };

  void update(Clock::time_point now);
  void finish(Clock::time_point now);
  /// On a request whose end cannot be seen.
  void give_up(Clock::time_point now);
  void refresh(peers::Word peers::PausePage::*word, Clock::time_point now) const;
  void set_pause(bool pauses, Clock::time_point now) const;
  plan::Duration target() const;
  void publish();

  std::atomic<std::uint64_t> stream_id_{0};  ///< Plus one.
  std::mutex mutex_;                         ///< Guards the rest.
  std::shared_ptr<registry::Stream> stream_;
  const std::atomic<std::uint32_t>* mark_reached_ = nullptr;
  std::uint32_t last_mark_ = 0;
  Pages pages_;
  std::uint32_t own_bit_ = 0;
  std::uint32_t shared_bit_ = 0;
  double target_ms_ = 0;

  std::optional<Running> running_;
  Clock::time_point last_launch_;
  plan::PauseRule rule_;
  bool has_begun_trial_ = false;
  std::vector<float> lengths_;  ///< Of the latest requests, in microseconds.
  std::uint64_t requests_ = 0;
  Clock::time_point published_at_;
};

}  // namespace elastic::launch
