#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "measure/plan_store.h"
#include "peers/message.h"
#include "plan/formula.h"
#include "schedule/arbiter.h"

namespace elastic::schedule {

/// The streams of several processes that are busy together.
struct Assembly {
  std::vector<peers::Name> tenants;
  std::vector<peers::Name> guests;  ///< Of a higher priority or class. They stay native.
  bool needs_room = false;          ///< There are guests, or a process has had some.

  /// Without tenants unless it spans processes.
  static Assembly of(const std::vector<peers::Message>& messages);

  bool operator==(const Assembly&) const = default;
  bool operator<(const Assembly& other) const {
    return std::tie(tenants, guests, needs_room) < std::tie(other.tenants, other.guests, other.needs_room);
  }
};

/// The leader's part for one assembly: has its streams surveyed, recalls or searches for a plan, and keeps it until the
/// work changes. It knows the streams only by their messages, which must hold all of the assembly.
class Council {
 public:
  /// What the councils of one GPU share.
  struct Setting {
    std::string gpu;
    plan::Contest contest;   ///< Without tenants.
    plan::Formula* formula;  ///< Null under `auto`.
    measure::PlanStore& plans;
    Budget& budget;
    bool starts_hastily = false;
  };

  Council(Assembly assembly, const Setting& setting);

  const Assembly& assembly() const { return assembly_; }
  peers::Ruling advance(peers::Clock::time_point now, const std::vector<peers::Message>& messages);

  void resume(peers::Clock::time_point now);
  void suspend(peers::Clock::time_point now);

 private:
  enum class Stage : std::uint8_t { resting, surveying, recalling, arbitrating };

  /// One for each tenant.
  struct Seat {
    const peers::Stream* stream = nullptr;  ///< During a turn.
    peers::MarkReader marks;
    peers::Description description;
    std::uint32_t doubted = 0;
    double progress = 0;

    bool is_described() const { return stream->description.serial != 0 && stream->description.serial != doubted; }
  };

  void take_marks(std::size_t tenant);
  void advance_survey(const std::vector<peers::Message>& messages);
  void open_contest(const std::vector<peers::Message>& messages);
  void advance_recalling();
  void advance_arbiter();
  peers::Ruling ruling() const;

  void start_over();
  void doubt();

  Assembly assembly_;
  const Setting& setting_;
  std::vector<Seat> seats_;
  std::vector<peers::MarkReader> guests_marks_;

  Stage stage_ = Stage::resting;
  Arbiter::Case case_;
  std::optional<measure::PlanStore::Question> question_;
  bool distrusts_record_ = false;
  bool is_quick_;
  std::optional<Arbiter> arbiter_;

  peers::Time work_in_turn_{};
  peers::Clock::duration turn_{};
  peers::Clock::time_point now_;
};

}  // namespace elastic::schedule
