// Kernels that are elastic as written. docs/reference/elastic-kernels.md is the manual.
//
//   __global__ void scale(float* x, elastic::Blocks blocks) {
//     for (uint3 block : blocks) x[block.x * blockDim.x + threadIdx.x] *= 2;
//   }
#pragma once

#include <elastic/detail/leader.cuh>

#include <cstdint>

namespace elastic {

/// What separates a worker's logical blocks. Without the barrier they must not reuse shared memory.
enum class Between { barrier, nothing };

template <Between kBetween>
class Worker;

namespace detail {
struct EndOfBlocks {};
class OwningIterator;
}  // namespace detail

/// A kernel's last parameter: the logical blocks that this physical block runs. `Blocks{}` is just the block itself.
///
/// Loop over it once, and keep all use of global memory inside the loop. A Worker lifts that rule.
class Blocks {
 public:
  /// The logical grid, which takes the place of gridDim.
  __device__ __forceinline__ dim3 grid() const {
    return record_.count == 0 ? dim3(gridDim) : dim3(record_.grid_x, record_.grid_y, record_.grid_z);
  }

  __device__ __forceinline__ detail::OwningIterator begin() const;
  __device__ __forceinline__ detail::EndOfBlocks end() const { return {}; }

 private:
  template <Between>
  friend class Worker;

  detail::Record record_{};
};

/// A physical block's part in the launch, and the range of its logical blocks. All of its threads make one, once.
/// The launch does not end while it lives, and a helper that comes too late ends in the constructor.
template <Between kBetween = Between::barrier>
class Worker {
 public:
  class Iterator {
   public:
    __device__ __forceinline__ explicit Iterator(Worker& worker) : worker_(worker) {}
    Iterator(const Iterator&) = delete;
    Iterator& operator=(const Iterator&) = delete;
    __device__ __forceinline__ ~Iterator() { worker_.skip_the_rest(); }

    __device__ __forceinline__ uint3 operator*() const { return worker_.block(); }
    __device__ __forceinline__ void operator++() { worker_.advance(); }
    __device__ __forceinline__ bool operator!=(detail::EndOfBlocks) const { return worker_.has_block_; }

   private:
    Worker& worker_;
  };

  __device__ __forceinline__ explicit Worker(const Blocks& blocks) : record_(blocks.record_) {
    if (record_.job == 0) {
      ticket_ = record_.count == 0 ? detail::Ticket{0, 1} : detail::Ticket{blockIdx.x, record_.count};
      has_block_ = ticket_.first < ticket_.last;
      return;
    }
    if (leads()) control().tickets[turn_] = leader().first_ticket();
    receive_ticket();
    if (ticket_.first != detail::kTurnedAway) return;
    // The kernel's arguments may point to memory that has since been freed.
    if (leads()) leader().leave();
    detail::end_thread();
  }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  __device__ __forceinline__ ~Worker() {
    skip_the_rest();
    if (record_.job == 0) return;
    if (record_.helps != 0) detail::meet_block();
    if (leads()) leader().leave();
  }

  __device__ __forceinline__ Iterator begin() { return Iterator(*this); }
  __device__ __forceinline__ detail::EndOfBlocks end() const { return {}; }

 private:
  friend class detail::OwningIterator;

  struct Control {
    detail::Ticket tickets[2];  ///< Used in turn, so that handing one on takes a single barrier.
    detail::LeaderState leader;
  };

  static __device__ __forceinline__ Control& control() {
    __shared__ Control words;
    return words;
  }

  static __device__ __forceinline__ bool leads() { return (threadIdx.x | threadIdx.y | threadIdx.z) == 0; }

  static __device__ __forceinline__ std::uint32_t divide(std::uint32_t number, std::uint64_t reciprocal) {
    return static_cast<std::uint32_t>(__umul64hi(number + 1, reciprocal));
  }

  __device__ __forceinline__ detail::Leader leader() const { return {record_, control().leader}; }

  __device__ __forceinline__ uint3 block() const {
    if (record_.count == 0) return blockIdx;
    const std::uint32_t column = record_.first_column + ticket_.first;
    const std::uint32_t rows = divide(column, record_.grid_x_reciprocal);
    const std::uint32_t row = record_.first_row + rows;
    const std::uint32_t z = divide(row, record_.grid_y_reciprocal);
    return {column - rows * record_.grid_x, row - z * record_.grid_y, z};
  }

  __device__ __forceinline__ void receive_ticket() {
    detail::meet_block();
    ticket_ = control().tickets[turn_];
    has_block_ = ticket_.first < ticket_.last;
    turn_ ^= 1;
  }

  __device__ __forceinline__ void advance() {
    ticket_.first += record_.job == 0 ? gridDim.x : 1;
    has_block_ = ticket_.first < ticket_.last;
    if (has_block_ || record_.job == 0) {
      if constexpr (kBetween == Between::barrier) detail::meet_block();
      return;
    }
    if (leads()) control().tickets[turn_] = leader().next_ticket(ticket_.last);
    receive_ticket();
  }

  // A thread that leaves the loop early is still needed at the barriers, and may be the leader.
  __device__ __forceinline__ void skip_the_rest() {
    while (has_block_) advance();
  }

  const detail::Record& record_;
  detail::Ticket ticket_{};  ///< What is left of it, from the current block on.
  bool has_block_ = false;   ///< As a flag, it lets the compiler see that a finished loop leaves nothing to skip.
  std::uint32_t turn_ = 0;
};

namespace detail {

/// Makes the block a worker for as long as the loop lasts.
class OwningIterator {
 public:
  __device__ __forceinline__ explicit OwningIterator(const Blocks& blocks) : worker_(blocks) {}

  __device__ __forceinline__ uint3 operator*() const { return worker_.block(); }
  __device__ __forceinline__ void operator++() { worker_.advance(); }
  __device__ __forceinline__ bool operator!=(EndOfBlocks) const { return worker_.has_block_; }

 private:
  Worker<> worker_;
};

}  // namespace detail

__device__ __forceinline__ detail::OwningIterator Blocks::begin() const { return detail::OwningIterator(*this); }

}  // namespace elastic
