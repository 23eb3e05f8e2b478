#pragma once

#include <span>
#include <vector>

#include "predict/budget.h"
#include "predict/estimate.h"
#include "ptx/graph.h"

namespace elastic::predict {

/// The longest chain of a thread's dependent instructions on a CPU, which runs them out of order.
struct Chain {
  double cycles = 0;
  double gathers = 0;

  void raise_to(const Chain& other);
};

/// The length of the longest chain of instructions that each wait for the last, and that of loads from global memory.
struct Depth {
  double operations = 0;
  double loads = 0;
  Chain chain;

  void raise_to(const Depth& other);
};

/// The registers of one call of a function.
class Registers {
 public:
  Registers(ptx::Index count, Budget& budget) : budget_(budget), slots_(count) {}

  const Estimate& operator[](ptx::Index reg) const { return slots_[reg].estimate; }
  const Depth& depth_of(ptx::Index reg) const { return slots_[reg].depth; }

  /// Threads that are not among the `writers` keep what they had.
  void write(ptx::Index reg, Estimate estimate, const Depth& depth, const Visits& writers);

  using Snapshot = std::vector<Estimate>;
  Snapshot snapshot(std::span<const ptx::Index> regs) const;

  /// Moves the `movers` on by some trips of a loop, from the last of three snapshots that are a trip apart. What did
  /// not change by equal steps becomes a placeholder.
  void advance(std::span<const ptx::Index> regs, std::span<const Snapshot, 3> seen, const ByThread<double>& trips,
               const Visits& movers);

 private:
  struct Slot {
    Estimate estimate;
    Depth depth;
    bool is_written = false;
  };

  void put(Slot& slot, Estimate estimate);

  Budget& budget_;
  std::vector<Slot> slots_;
  std::size_t large_ = 0;  ///< Estimates that hold a number for each thread.
};

}  // namespace elastic::predict
