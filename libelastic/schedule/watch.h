#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "measure/probe.h"
#include "registry/registry.h"
#include "schedule/rivalry.h"

namespace elastic::schedule {

/// Follows the streams of one context, finds out which are busy together, and carries out their rivalry's plan.
/// Everything here needs Registry::lifetimes() held.
class Watch {
 public:
  Watch(std::shared_ptr<registry::Context> context, registry::Registry& registry, Policy policy,
        launch::Preparer& preparer, Profiler& profiler);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// Returns how soon it wants its next turn, or nothing if its streams are alone again.
  std::optional<registry::Clock::duration> take_turn();

  const registry::Context& context() const { return *context_; }

 private:
  struct Member {
    std::shared_ptr<registry::Stream> stream;
    measure::Probe* probe = nullptr;
    std::uint32_t launches = 0;
    registry::Clock::time_point last_busy;
    std::vector<measure::Note> finished;
  };
  using StreamIds = std::vector<std::uint64_t>;

  void enrol();
  measure::Probe* take_probe();
  void release_idle_for(registry::Clock::duration idle);
  Result<> collect();
  void choose_rivalry();
  void leave_rivalry();
  void advance_rivalry();
  void apply();

  std::shared_ptr<registry::Context> context_;
  registry::Registry& registry_;
  Services services_;
  measure::Timeline timeline_;
  registry::Clock::time_point now_;
  registry::Clock::time_point enrolled_at_;
  bool failed_ = false;

  std::vector<std::unique_ptr<measure::Probe>> probes_;
  std::vector<measure::Probe*> free_probes_;
  std::map<std::uint64_t, Member> members_;

  std::map<StreamIds, Rivalry> rivalries_;
  StreamIds busy_;
  Rivalry* rivalry_ = nullptr;
  bool tables_written_ = true;
};

}  // namespace elastic::schedule
