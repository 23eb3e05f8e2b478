#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "launch/gate/call.h"
#include "launch/gate/gate.h"
#include "launch/load/preparer.h"
#include "registry/registry.h"

namespace elastic::launch {

/// The shares that the program gives its streams, and what ordinary launches need to be held to them.
class StreamShares {
 public:
  StreamShares(registry::Registry& registry, Gate& gate, Preparer& preparer)
      : registry_(registry), gate_(gate), preparer_(preparer) {}

  /// For the launches that follow; 0 lifts it.
  void set(registry::Stream& stream, double share);

  /// Before the gate. It waits for what the launch needs, if its stream has a share.
  void prepare(const Call& call) {
    if (are_used_.load(std::memory_order_relaxed)) prepare_and_wait(call);
  }

  enum class Means : std::uint8_t { none_needed, none_possible, rewriting, partition };
  static Means means_for(const Call& call, const registry::Stream& stream, const registry::Kernel& kernel);

  /// Counts a launch that ran past its stream's share.
  static void note_miss(registry::Stream& stream, Reason reason, std::string_view what);

 private:
  void prepare_and_wait(const Call& call);
  /// Returns whether anything is still missing.
  bool request(const Call& call);

  registry::Registry& registry_;
  Gate& gate_;
  Preparer& preparer_;
  std::atomic<bool> are_used_{false};
  std::mutex placing_;
};

}  // namespace elastic::launch
