#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tests/support/interpreter/gpu.h"

// The state of running blocks and threads.
namespace elastic::interpreter {

inline constexpr std::uint32_t kWarpSize = 32;

/// What every block of a run sees.
struct Machine {
  const Gpu& gpu;
  Memory& memory;
  std::uint64_t steps = 0;
  std::uint64_t first_cycle = 0;
  std::uint64_t cycles_per_step = 1;
};

struct Frame {
  const Routine* routine = nullptr;
  std::uint32_t next = 0;  ///< The op to run next.
  std::uint64_t local_offset = 0;
  std::vector<std::uint64_t> registers;
};

/// A cp.async, which lands as late as it may.
struct PendingCopy {
  std::span<std::uint8_t> destination;
  Bytes bytes;
  std::uint64_t group = 0;
};

struct Block;

struct Thread {
  enum class State : std::uint8_t { runnable, waiting, exited };

  Block* block = nullptr;
  std::uint32_t index = 0;
  State state = State::runnable;
  bool starved = false;
  const Op* op = nullptr;  ///< The op that it ran last, or waits in.
  std::uint64_t path = 0;  ///< A hash of the branches that it took since it last met other threads.
  std::vector<Frame> frames;
  Bytes local;
  std::vector<PendingCopy> copies;
  std::uint64_t copy_groups = 0;

  std::uint32_t lane() const { return index % kWarpSize; }
  std::uint64_t read(const Value& value) const;
  std::uint64_t input(std::size_t position) const { return read(op->inputs.at(position)); }
  void write(const Value& target, std::uint64_t bits) {
    if (target.kind == Value::Kind::reg) frames.back().registers[target.index] = bits & target.mask;
  }

  /// Starts a routine, with rubbish in its registers and local memory.
  void enter(const Routine& routine);

  /// Throws unless the bytes are aligned and in bounds.
  std::span<std::uint8_t> access(Space space, std::uint64_t address, std::size_t bytes);

  /// Which thread this is and where it stands.
  std::string describe() const;
};

struct Barrier {
  std::uint32_t warps = 0;           ///< A bit for each warp that has arrived.
  std::uint32_t expected_warps = 0;  ///< 0 for all that live.
};

struct Block {
  Machine* machine = nullptr;
  const Launch* launch = nullptr;
  std::uint64_t index = 0;
  std::size_t sm = 0;  ///< Into Gpu::sm_ids.
  std::uint64_t rubbish = 0;
  Bytes parameters;
  Bytes shared;
  std::vector<Thread> threads;
  std::size_t live_threads = 0;
  std::array<Barrier, 16> barriers{};

  std::span<Thread> warp(std::size_t number);
  std::size_t warps() const { return (threads.size() + kWarpSize - 1) / kWarpSize; }
};

}  // namespace elastic::interpreter
