#include "plan/commands.h"

#include "support/text.h"

namespace elastic::plan {

bool is_sound(const Command& command, std::uint32_t sms) {
  return is_sound(command.assignment, sms) && is_sound(command.best, sms) && is_sound(command.prepare.expected, sms) &&
         is_time(command.measure.between_waits) && command.progress >= 0 && is_time(Duration(command.progress));
}

std::string describe(const Explain& explanation) {
  const auto& [membership, event, plan, progress, why, is_best] = explanation;
  const std::size_t count = membership.tenants.size();
  const std::string group =
      membership.scope == Scope::branches ? concat("a graph's ", count, " branches") : concat(count, " streams");
  switch (event) {
    case Explain::Event::tried: return concat("trial of ", describe(plan), ":", describe(progress), " ", why);
    case Explain::Event::settled: return concat(group, " settle on ", describe(plan), ": ", why);
    case Explain::Event::checked: return concat("progress:", describe(progress));
    case Explain::Event::started_over: return concat(group, " start over: ", why);
    case Explain::Event::backed_off: return concat(group, " are left alone for now: ", why);
  }
  return {};
}

}  // namespace elastic::plan
