#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "plan/commands.h"
#include "prepare/digest.h"

// What a process tells the others on its GPU. A change to a layout here needs a new kLayout.
namespace elastic::peers {

inline constexpr std::size_t kLayout = 6;
inline constexpr std::size_t kVersion = 100 * kLayout + kModes.size();  ///< Each mechanism has room for an offer.
inline constexpr std::size_t kMostProcesses = 64;
inline constexpr std::size_t kMostStreams = 8;  ///< Of one process.

/// All processes share it, and the steps in a message end by it.
using Clock = std::chrono::steady_clock;

struct Stream {
  static constexpr std::size_t kSteps = 32;

  plan::Status status;
  std::uint64_t steps = 0;  ///< So far. The last of them are in the ring.
  std::array<plan::Step, kSteps> ring{};

  void add(const plan::Step& step) { ring[steps++ % kSteps] = step; }
};

struct Sender {
  std::uint64_t process = 0;  ///< Drawn at random, since containers reuse process ids.
  Clock::time_point since;    ///< It has posted without a break. The earliest leads.
  Clock::time_point written;
};

struct Message {
  Sender sender;
  std::vector<Stream> streams;
  std::vector<plan::Command> commands;  ///< Of the leader.
};

static_assert(std::tuple(kLayout, sizeof(Sender), sizeof(Stream) - sizeof(plan::Profile::offers),
                         sizeof(plan::Command)) == std::tuple(6UL, 24UL, 1776UL, 104UL),
              "a new layout needs a new number");

inline constexpr std::size_t kMostMessageBytes =
    64 + prepare::kDigestLength + kMostStreams * sizeof(Stream) + plan::kMostTenantsOfProcesses * sizeof(plan::Command);

std::string encode(const Message& message);

/// Empty for one that is torn or damaged, or holds what a GPU of so many SMs cannot do.
std::optional<Message> decode(std::string_view bytes, std::uint32_t sms);

/// Hands out each of a stream's steps once.
class StepReader {
 public:
  /// The first call gives none. Where steps have been lost, the next does not count.
  std::vector<plan::Step> take_new(const Stream& stream);

 private:
  std::optional<std::uint64_t> next_;
};

}  // namespace elastic::peers
