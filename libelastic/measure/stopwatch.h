#pragma once

#include <cuda.h>

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "measure/probe.h"
#include "registry/journal.h"
#include "registry/stream.h"

namespace elastic::measure {

/// A launch with an event before and after it, and the untimed ones that it stands for.
struct Lap {
  CUevent begun = nullptr;
  CUevent ended = nullptr;
  registry::Clock::time_point queued_at;
  std::shared_ptr<registry::Stream> stream;
  std::shared_ptr<registry::Sampling> sampling;
  registry::Tally* tally = nullptr;  ///< Null for a graph.
  Mode mode = Mode::native;
  double blocks = 1;

  std::uint32_t untimed_launches = 0;  ///< Of its kernel.
  GpuTime untimed_time{};
  report::Span before;  ///< Of its stream; it has no start yet.
};

/// Times some of one context's launches for the report.
class Stopwatch {
 public:
  /// Holds one lap or none. Its place and events are used again.
  using Entry = std::list<Lap>;

  explicit Stopwatch(CUcontext context) : context_(context) {}

  /// Just before a launch. Empty if too many are under way.
  Entry begin(CUstream stream);
  /// Just after it, with the rest of the lap filled in; or without a stream, if the launch failed.
  void end(Entry entry, CUstream stream);

  /// Enters the laps that have ended, in the context, on one thread at a time.
  void collect(registry::Journal& journal);

 private:
  // The driver queues about a thousand launches in a stream.
  static constexpr std::size_t kMostLaps = 4096;

  void enter(Lap& lap, const registry::Journal& journal, std::vector<report::Span>& spans);

  CUcontext context_;
  std::mutex mutex_;  ///< Guards these three.
  std::list<Lap> queued_;
  std::list<Lap> spare_;
  std::size_t laps_ = 0;

  std::list<Lap> running_;
  Timeline timeline_;
  /// From the GPU's times to the journal's: the least with which no launch begins before it was queued.
  std::optional<GpuTime> offset_;
};

}  // namespace elastic::measure
