#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "plan/plan.h"
#include "prepare/digest.h"

// What a process tells the others on its GPU. A change to a layout here needs a new kVersion.
namespace elastic::peers {

inline constexpr std::uint32_t kVersion = 2;
inline constexpr std::size_t kMostProcesses = 64;
inline constexpr std::size_t kMostStreams = 8;    ///< Of one process.
inline constexpr std::size_t kMostVerdicts = 64;  ///< Streams that are planned together.

using Clock = std::chrono::steady_clock;
/// A span, or a moment of that clock.
using Time = std::chrono::duration<double, std::micro>;

/// The launches of a stream up to one of its events.
struct Mark {
  Time end{};
  Time work{};  ///< What they take alone.
  Time wait{};  ///< Of a timed launch: from the head of its stream to its end.
  plan::Assignment assignment;
  bool counts = false;  ///< They ran under that assignment from start to end.
  std::uint32_t launches = 0;
  std::uint32_t unknown_launches = 0;
};

/// What a survey has found out about a stream.
struct Description {
  std::uint32_t serial = 0;  ///< 0 while there is none.
  plan::Tenant tenant;
  std::array<char, prepare::kDigestLength> kernels{};  ///< The same from run to run.
  std::uint32_t cycle = 1;
  Time round{};  ///< What a cycle of its launches takes alone.
};

struct Stream {
  static constexpr std::size_t kMarks = 32;

  std::uint64_t id = 0;
  std::int32_t priority = 0;
  bool is_outranked = false;  ///< Within its process.
  bool is_gone = false;
  bool has_work = false;
  bool has_deep_queue = false;
  bool wants_survey = false;
  bool stands_aside = false;  ///< It cannot be described for now, and the others are not to wait for that.
  Description description;
  std::uint64_t marks = 0;  ///< So far. The last of them are in the ring.
  std::array<Mark, kMarks> ring{};

  void add(const Mark& mark) { ring[marks++ % kMarks] = mark; }
};

/// A stream, among those of all processes.
struct Name {
  std::uint64_t process = 0;
  std::uint64_t stream = 0;

  bool operator==(const Name&) const = default;
  bool operator<(const Name& other) const { return std::tie(process, stream) < std::tie(other.process, other.stream); }
};

struct Verdict {
  Name name;
  plan::Assignment assignment;
  bool is_guest = false;
  std::uint32_t doubted = 0;  ///< The serial of a description that no longer holds.
  double progress = 0;        ///< The last that was measured.
};

enum class Stage : std::uint8_t { resting, surveying, trying, settled };

/// What the leader has decided for the streams that are busy together.
struct Ruling {
  Stage stage = Stage::resting;
  std::vector<Verdict> verdicts;
};

struct Sender {
  std::uint64_t process = 0;  ///< Drawn at random, since containers reuse process ids.
  Clock::time_point since;    ///< It has posted without a break. The earliest leads.
  Clock::time_point written;
  double weight = 1;
  bool is_urgent = false;  ///< Its class is `latency`.
  bool is_frozen = false;
  bool may_wait = false;  ///< It has launched something that does.
};

struct Message {
  Sender sender;
  std::vector<Stream> streams;
  Ruling ruling;  ///< Of the leader.
};

static_assert(std::tuple(kVersion, sizeof(Sender), sizeof(Stream), sizeof(Verdict)) ==
                  std::tuple(2U, 40UL, 1720UL, 40UL),
              "a new layout needs a new version");

inline constexpr std::size_t kMostMessageBytes =
    64 + prepare::kDigestLength + sizeof(Sender) + kMostStreams * sizeof(Stream) + kMostVerdicts * sizeof(Verdict);

std::string encode(const Message& message);

/// Empty for one that is torn or damaged, or holds what a GPU of so many SMs cannot do.
std::optional<Message> decode(std::string_view bytes, std::uint32_t sms);

/// Null if there is none.
const Stream* find(const std::vector<Message>& messages, Name name);

/// Hands out each of a stream's marks once.
class MarkReader {
 public:
  /// The first call gives none. Where marks have been lost, the next does not count.
  std::vector<Mark> take_new(const Stream& stream);

 private:
  std::optional<std::uint64_t> next_;
};

}  // namespace elastic::peers
