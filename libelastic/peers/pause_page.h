#pragma once

#include <array>
#include <memory>
#include <string>

#include "peers/shared_memory.h"
#include "plan/tuning.h"

namespace elastic::peers {

/// Where servers pause batch work: host memory that the GPU reads at each checkpoint. Nothing here calls the driver, so
/// a pause can be ended while that is locked.
struct PausePage {
  using Moment = std::chrono::steady_clock::time_point;
  struct Unmap {
    void operator()(PausePage* page) const;
  };
  using Pointer = std::unique_ptr<PausePage, Unmap>;

  static constexpr std::size_t kBytes = 4096;
  static constexpr std::size_t kServers = 32;

  /// For one context's streams.
  static Result<Pointer> create();
  /// For the processes on a GPU.
  static Result<Pointer> open(const std::string& folder, const std::string& gpu_uuid);
  static std::string path_in(const std::string& folder, const std::string& gpu_uuid);

  /// A server repeats this while its request runs, since the batch or another with the same bit may have cleared it.
  void set(std::uint32_t bit, bool pauses, Moment now) {
    if (pauses && !is_turn_of_batch(now)) {
      pausers |= bit;
    } else {
      pausers &= ~bit;
    }
  }
  void give_batch_a_turn(Moment now) {
    turn_of_batch = ticks_of(now);
    pausers = 0;
  }
  bool is_turn_of_batch(Moment now) const {
    return is_near(turn_of_batch, now, std::chrono::ceil<std::chrono::nanoseconds>(plan::kTurnOfBatch));
  }

  /// A bit for each server. A checkpoint waits until there is none.
  alignas(64) std::atomic<std::uint32_t> pausers;
  alignas(64) std::atomic<std::uint32_t> servers_so_far;
  /// When each last happened.
  Word turn_of_batch;
  Word batch_launch;
  Word wish_for_checkpoints;
  Word expecting_request;
  Word checkpoint;
  Word undivided_launch;  ///< One that may be long, and may yet get checkpoints within it.
  /// The last that each server's stream has reached.
  alignas(64) std::array<std::atomic<std::uint32_t>, kServers> marks;
};
static_assert(sizeof(PausePage) <= PausePage::kBytes);

}  // namespace elastic::peers
