// What a worker's first thread does on the job and the share table: the protocol of docs/internals/mechanisms.md.
#pragma once

#include <elastic/detail/instructions.cuh>
#include <elastic/detail/layouts.hpp>

#include <cstdint>

namespace elastic::detail {

/// A run of the launch's logical blocks. An empty one ends the worker.
struct alignas(8) Ticket {
  std::uint32_t first;
  std::uint32_t last;
};

/// The first block of a helper that found its launch over, or not yet begun.
inline constexpr std::uint32_t kTurnedAway = ~0U;

/// Kept in shared memory, so that it costs the body no registers.
struct LeaderState {
  std::uint32_t seat;    ///< Byte offset of the SM's entries.
  std::uint32_t size;    ///< Of a ticket, away from the end.
  std::uint32_t clock;   ///< At the last claim.
  std::uint32_t stride;  ///< How far all claims went between this worker's last two.
  std::uint32_t crowded;
};

class Leader {
 public:
  // The leader's lane is 0. Adding it keeps the assembler from wrapping each atomic in code that merges a warp's.
  __device__ __forceinline__ Leader(const Record& record, LeaderState& state)
      : record_(record), state_(state), job_(record.job + lane_id()) {}

  __device__ __forceinline__ Ticket first_ticket() {
    if (!is_admitted()) return {kTurnedAway, 0};
    state_ = {sm_id() % kSmIds * 4, 1, cycles(), record_.seeded, 0};
    const bool has_claims = record_.seeded < record_.units;
    if (record_.helps == 0 && blockIdx.x < record_.seeded) {
      if (has_claims) add_to_word(seat(), 1);
      return {blockIdx.x, blockIdx.x + 1};
    }
    if (!has_claims) return {};
    const std::uint32_t seated = fetch_and_add(seat(), 1) + 1;
    const std::uint32_t position = read_word(job_ + kJobClaimed) + record_.seeded;
    const bool crowded = is_crowded(seated, read_word(job_ + kJobRetired));
    if (position >= record_.units || (crowded && retires())) return {};
    return claim(1, position);
  }

  /// `position` is the end of the last ticket.
  __device__ __forceinline__ Ticket next_ticket(std::uint32_t position) {
    if (max(position, record_.seeded) >= record_.units || (state_.crowded != 0 && retires())) return {};
    adapt_size();
    // The others have gone on by about one stride since this worker's last claim.
    const std::uint32_t left = record_.units - min(position + state_.stride, record_.units);
    return claim(max(min(left >> record_.tail_shift, state_.size), 1U), position);
  }

  /// The last of the launch's own workers leaves the job all zeros.
  __device__ __forceinline__ void leave() const {
    if (record_.helps != 0) {
      __threadfence_system();
      add_to_word(job_ + kJobHelpers, kMinusOne);
      return;
    }
    // No update may still be on its way when the job is reset.
    const bool has_claims = record_.seeded < record_.units;
    const std::uint32_t gone =
        has_claims || record_.serial != 0 ? release_and_add(job_ + kJobLeft, 1) : fetch_and_add(job_ + kJobLeft, 1);
    if (gone + 1 != gridDim.x) return;
    if (record_.serial != 0) close_to_helpers();
    write_word(job_ + kJobClaimed, 0);
    write_word(job_ + kJobRetired, 0);
    write_word(job_ + kJobLeft, 0);
#pragma unroll 4
    for (std::uint32_t sm = 0; sm < kSmIds; sm += 4) clear_four_words(job_ + kJobSeated + sm * 4);
  }

 private:
  static constexpr std::uint32_t kMinusOne = ~0U;

  __device__ __forceinline__ std::uint64_t seat() const { return job_ + kJobSeated + state_.seat; }

  // A helper counts itself in before it looks, and the last worker closes the job before it looks at that count, so
  // one of them sees the other.
  __device__ __forceinline__ bool is_admitted() const {
    if (record_.serial == 0) return true;
    if (record_.helps == 0) {
      if (blockIdx.x == 0) {
        write_word(job_ + kJobOpen, record_.serial);
        __threadfence();
      }
      return true;
    }
    add_to_word(job_ + kJobHelpers, 1);
    __threadfence();
    if (read_word(job_ + kJobOpen) != record_.serial) return false;
    __threadfence();
    return true;
  }

  // The launch's end stands for its helpers' work too. Those inside are resident, and no ticket is left for them.
  __device__ __forceinline__ void close_to_helpers() const {
    write_word(job_ + kJobOpen, 0);
    __threadfence();
    while (read_word(job_ + kJobHelpers) != 0) {
    }
    __threadfence();
  }

  /// Whether this worker may retire, given counts from before it does. The floor does not hold a helper.
  __device__ __forceinline__ bool is_crowded(std::uint32_t seated, std::uint32_t retired) const {
    const std::uint32_t share = read_word(record_.shares + kTableShare + state_.seat);
    const std::uint32_t fewest = read_word(record_.shares + kTableFewestWorkers + record_.occupancy * 4);
    const std::uint32_t seats = max(share * record_.occupancy >> kShareBits, min(share, 1U));
    return seated > seats && (record_.helps != 0 || gridDim.x - retired > max(fewest, 1U));
  }

  __device__ __forceinline__ bool retires() const {
    const std::uint32_t own = 1 - record_.helps;
    const std::uint32_t seated = fetch_and_add(seat(), kMinusOne);
    if (is_crowded(seated, fetch_and_add(job_ + kJobRetired, own))) return true;
    add_to_word(seat(), 1);
    add_to_word(job_ + kJobRetired, 0 - own);
    return false;
  }

  __device__ __forceinline__ void adapt_size() {
    const std::uint32_t now = cycles();
    const std::uint32_t took = now - state_.clock;
    std::uint32_t size = state_.size;
    if (took > record_.ticket_cycles) size /= 2;
    if (took < record_.ticket_cycles / 2) size *= 2;
    state_.size = max(min(size, record_.max_ticket), 1U);
    state_.clock = now;
  }

  // None of these accesses depends on another, so they make one trip to memory.
  __device__ __forceinline__ Ticket claim(std::uint32_t blocks, std::uint32_t position) {
    const std::uint64_t own_seat = seat();
    const std::uint32_t claimed = fetch_and_add(job_ + kJobClaimed, blocks);
    const std::uint32_t seated = read_word(own_seat);
    state_.crowded = is_crowded(seated, read_word(job_ + kJobRetired));
    const std::uint32_t first = min(claimed + record_.seeded, record_.units);
    const std::uint32_t last = min(first + blocks, record_.units);
    state_.stride = last - position;
    return {first, last};
  }

  const Record& record_;
  LeaderState& state_;
  std::uint64_t job_;
};

}  // namespace elastic::detail
