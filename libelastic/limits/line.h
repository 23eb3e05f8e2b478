#pragma once

#include <cstdint>
#include <string>

#include "peers/shared_memory.h"
#include "registry/clock.h"

namespace elastic::limits {

/// Puts the turns of a GPU's limited tenants one after another. In turns that overlap, each would pay for the time that
/// it waits for the others. The order is only advice: nobody waits past its own deadline, whatever the words hold.
class Line {
 public:
  using Moment = registry::Clock::time_point;

  struct Words {
    peers::Word worker;          ///< The tenant that launched last.
    peers::Word busy_until;      ///< When its work is expected to end.
    peers::Word first_deadline;  ///< Of those that wait.
  };

  /// Null if they cannot be had. They last as long as the process.
  static Words* words_in(const std::string& folder, const std::string& gpu_uuid);

  /// With no words, the tenant is alone.
  explicit Line(Words* words = nullptr, std::uint64_t tenant = 0) : words_(words), tenant_(tenant) {}

  /// `now` if the tenant's turn has come, and otherwise when to ask again. The earliest deadline goes first.
  Moment ask(Moment deadline, Moment now);
  /// Within its turn: what it has queued should end then.
  void note_work(Moment until, Moment now);
  /// Its turn is over with that work.
  void leave();

 private:
  void withdraw();

  Words* words_;
  std::uint64_t tenant_;
  Moment work_ends_;
  std::uint64_t deadline_ = 0;  ///< The last that it put forward.
};

}  // namespace elastic::limits
