#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "device/launch_record.h"
#include "tests/support/interpreter/memory.h"
#include "tests/support/interpreter/outcome.h"
#include "tests/support/interpreter/program.h"

// Runs PTX one thread at a time, in an order that a seed decides. Memory is sequentially consistent, so a missing
// barrier shows and a missing fence does not.
namespace elastic::interpreter {

using device::Extent;

struct Gpu {
  std::vector<std::uint32_t> sm_ids = {0, 2, 5};
  std::uint32_t slots_per_sm = 4;  ///< Blocks that an SM holds at once.
};

struct Launch {
  const Program* program = nullptr;
  std::string kernel;
  Extent grid;
  Extent block;
  std::vector<Bytes> arguments;
  std::uint32_t dynamic_shared_bytes = 0;
  std::optional<Extent> cluster;  ///< It sets the ids and nothing else.
};

/// Who gets the next turn. The starved still get a rare one, as hardware promises.
enum class Order : std::uint8_t { interleaved, bursts, starve_thread, starve_warp, starve_block };

inline constexpr std::array kOrders = {Order::interleaved, Order::bursts, Order::starve_thread, Order::starve_warp,
                                       Order::starve_block};

struct Progress {
  std::uint64_t turns = 0;
  std::uint64_t blocks_started = 0;
  std::vector<std::uint32_t> resident;  ///< Blocks on each of Gpu::sm_ids.
};

struct Schedule {
  std::uint64_t seed = 0;
  Order order = Order::interleaved;
  bool starts_blocks_late = false;  ///< A free slot may stay empty for a while.
  std::uint64_t step_limit = 200'000'000;
  std::function<void(const Progress&)> between_turns;  ///< Plays the host: it may read and write memory.
};

/// Consecutive seeds go through every order.
inline Schedule hostile_schedule(std::uint64_t seed) {
  return {.seed = seed, .order = kOrders[seed % kOrders.size()], .starts_blocks_late = seed % 2 == 1};
}

/// Runs the launches side by side, as if each had its own stream.
Outcome run(const Gpu& gpu, Memory& memory, const std::vector<Launch>& launches, const Schedule& schedule);

}  // namespace elastic::interpreter
