#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "peers/message.h"
#include "support/result.h"

namespace elastic::peers {

/// A process that has not posted for this long is taken to have ended, or to be stopped.
inline constexpr auto kSilentAfter = std::chrono::duration_cast<std::chrono::milliseconds>(plan::kSilentProcess);

/// The shared memory in which one user's processes on one GPU post their messages. It has no lock, so nobody can be
/// held up: a place is kept by using it, and a message that is read while it is written fails its check.
class Board {
 public:
  /// Processes that MPS limits to different numbers of SMs cannot use one another's shares, and so do not meet.
  static Result<std::unique_ptr<Board>> open(const std::string& folder, const std::string& gpu_uuid, std::uint32_t sms);

  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;
  ~Board();

  std::uint64_t own_name() const { return own_name_; }

  /// For any thread, as are the next four. Processes that race here lose only a sighting.
  void note_launch(Clock::time_point now);
  bool has_other_launched(Clock::time_point now, Clock::duration within) const;

  /// A kernel that may wait could take all the SMs of another process's partition, and wait for that very process. Each
  /// side says what it is about to do and then looks for the other, so at least one of them sees it. Both lapse unless
  /// they are said again.
  void note_confined_work(Clock::time_point now);
  bool has_confined_work(Clock::time_point now) const;
  void note_suspect(Clock::time_point now);
  bool has_suspect(Clock::time_point now) const;

  /// The rest is for one thread. Returns false if every place is taken.
  bool post(const Message& message);
  void leave();
  /// The last sound message of each other process that is not silent.
  std::vector<Message> read(Clock::time_point now);

 private:
  struct Place;
  struct Memory;

  Board(Memory* memory, std::uint32_t sms);
  Place* take_place(Clock::time_point now);

  Memory* memory_;
  std::uint32_t sms_;
  std::uint64_t own_name_;
  Place* own_place_ = nullptr;
  std::vector<std::optional<Message>> last_read_;  ///< By place.
};

}  // namespace elastic::peers
