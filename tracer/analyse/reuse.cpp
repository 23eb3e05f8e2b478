#include "analyse/reuse.h"

namespace elastic::tracer {

void ReuseDistances::mark(std::uint32_t time, int change) {
  for (; time < latest_.size(); time += time & -time) latest_[time] += change;
}

std::uint32_t ReuseDistances::marks_until(std::uint32_t time) const {
  std::uint32_t marks = 0;
  for (; time > 0; time &= time - 1) marks += latest_[time];
  return marks;
}

std::uint32_t ReuseDistances::use(Address line) {
  std::uint32_t& last = last_use_[line];
  if (last == now_ && last != 0) return 0;
  const std::uint32_t distance = last == 0 ? kNever : last_use_.size() - marks_until(last);
  if (last != 0) mark(last, -1);
  mark(last = ++now_, 1);
  return distance;
}

}  // namespace elastic::tracer
