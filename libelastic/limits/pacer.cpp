#include "limits/pacer.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "support/log.h"

namespace elastic::limits {
namespace {

using namespace std::chrono_literals;

/// Events take places in the driver's queue, of which a program may need a thousand.
constexpr std::uint32_t kMostMarks = 16;
/// Of brief launches. Training ResNet-50 then falls 5% short of its share and not 7%; eight gain no more.
constexpr std::uint32_t kLaunchesInGroup = 4;
constexpr Seconds kQueuedInStream = Allowance::kTurn / 2;
constexpr Seconds kQueuedInAll = Allowance::kTurn;
constexpr Seconds kLeastPatience{1};
/// A launch that fills the GPU is more likely long than waiting. A rest can make up for one of this length.
constexpr Seconds kPatienceWithWide = Allowance::kLongestRest / 3;
constexpr std::uint32_t kGrowthOfOverflow = 4;
/// A launch that ends so soon after a long hold was waiting for the held one.
constexpr Seconds kPromptly{0.025};
constexpr Seconds kLongHold = 4 * kPromptly;
constexpr Seconds kShortestLaunch{1e-6};
/// The GPU may already work during a longer one, as for a graph.
constexpr Seconds kLongestLaunchCall{10e-6};
constexpr auto kBetweenLooks = 50us;

}  // namespace

Seconds Pacer::Queue::expected() const {
  Seconds sum = grouped;
  for (const Mark& mark : marks) sum += mark.expected;
  return sum;
}

Seconds Pacer::patience() const { return std::clamp(2 * longest_launch_, kLeastPatience, Allowance::kLongestRest); }

/// The time before a busy stretch is idle, unless another stream's launch ran through it. That pays when it ends, which
/// a narrow one may never do.
void Pacer::note_beginning(const Mark& mark, Seconds gap, Clock::time_point now) {
  busy_until_on_host_ = std::max(busy_until_on_host_, mark.made_at);
  for (auto& [stream, queue] : queues_) {
    if (queue.marks.empty() || queue.marks.front().launches == 0) continue;
    if (!queue.marks.front().work.is_wide && now - queue.moved_at >= patience()) continue;
    queue.marks.front().ran_alone += gap;
    return;
  }
}

void Pacer::pass_oldest(Queue& queue, Clock::time_point now) {
  const Mark mark = queue.marks.front();
  // Streams overlap, so only what lengthens the busy stretch counts.
  const Seconds later = Events::between(busy_until_, mark.event);
  const bool is_latest = busy_until_ == nullptr || later >= Seconds();
  events_.give_back(is_latest ? std::exchange(busy_until_, mark.event) : mark.event);
  const Seconds gap = std::max(later, Seconds());
  if (mark.launches == 0) note_beginning(mark, gap, now);
  const Seconds at_most = now - mark.made_at + kPromptly;
  const Seconds estimated = is_latest ? std::exchange(estimated_, {}) : Seconds();
  Seconds time = std::clamp(gap - mark.launching - estimated, Seconds(), at_most);
  if (mark.stalled > Seconds() && time < mark.stalled + kPromptly) {
    time -= std::min(time, mark.stalled);
    least_launches_ = std::max(least_launches_, queue.overflow);
  } else {
    time = std::min(time + mark.ran_alone, at_most);
  }
  queue.marks.pop_front();
  queue.launches -= mark.launches;
  queue.overflow = 0;
  queue.moved_at = passed_at_ = now;
  if (mark.launches == 0) return;
  busy_ += time;
  busy_until_on_host_ = std::min(busy_until_on_host_ + in_ticks(gap - estimated), now);
  const Seconds lasted = busy_ - std::exchange(queue.busy_before, busy_);
  if (account_ != nullptr) account_->add_time(time);
  if (mark.launches == 1 || mark.work.kind == Work::kGroup) time = times_.charge(mark.work, lasted, time);
  longest_launch_ = std::max(longest_launch_, time / mark.launches);
  spend(time, mark.made_at);
  if (!queue.marks.empty() || queue.grouped == Seconds()) return;
  // No mark will tell when these ended.
  estimated_ = queue.grouped;
  busy_until_on_host_ += in_ticks(queue.grouped);
  if (account_ != nullptr) account_->add_time(queue.grouped);
  spend(queue.grouped, mark.made_at);
}

void Pacer::spend(Seconds time, Clock::time_point launched_at) {
  if (account_ != nullptr)
    time -= account_->busy_points().mark(busy_until_on_host_ - in_ticks(time), busy_until_on_host_);
  allowance_.spend(time, launched_at);
}

void Pacer::collect(Clock::time_point now) {
  // In the order in which they passed, or one stream's end would count another's time, or the idle time before it.
  std::vector<std::pair<Seconds, Queue*>> passed;
  CUevent first = nullptr;
  for (auto& [stream, queue] : queues_) {
    for (const Mark& mark : queue.marks) {
      if (!Events::has_passed(mark.event)) break;
      passed.emplace_back(Events::between(first, mark.event), &queue);
      if (first == nullptr && queues_.size() > 1) first = mark.event;
    }
  }
  std::ranges::stable_sort(passed, {}, &std::pair<Seconds, Queue*>::first);
  for (const auto& [time, queue] : passed) pass_oldest(*queue, now);
  std::erase_if(queues_, [](const auto& each) { return each.second.marks.empty(); });
}

bool Pacer::has_room(Queue& queue, Clock::time_point now) {
  if (queue.marks.size() < kMostMarks && queue.launches < kMostMarks * kLaunchesInGroup &&
      queue.expected() < kQueuedInStream)
    return true;
  if (queue.launches < std::max(least_launches_, queue.overflow)) return true;
  const bool is_wide = queue.marks.front().launches != 0 && queue.marks.front().work.is_wide;
  const Seconds first_wait = std::max(patience(), is_wide ? kPatienceWithWide : Seconds());
  // Each time it takes twice as long, and lets four times as many in.
  if (now - queue.moved_at < first_wait * std::max(1.0, std::sqrt(queue.overflow))) return false;
  queue.overflow = kGrowthOfOverflow * queue.launches;
  if (is_wide || queue.overflow > kMostMarks)
    log::insist_once("long queue", "a launch may be waiting for later ones, so those are let past the compute limit");
  return true;
}

/// It ends by itself as time passes, since one stream may wait for another's next launch.
bool Pacer::is_far_ahead(Clock::time_point now) const {
  Seconds queued{};
  Clock::time_point moved_at;
  for (const auto& [stream, queue] : queues_) {
    for (const Mark& mark : queue.marks) queued += mark.surely_takes;
    moved_at = std::max(moved_at, queue.moved_at);
  }
  return queued - (now - moved_at) > kQueuedInAll;
}

void Pacer::catch_up() {
  const driver::RelaxedCapture relaxed;
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) collect(Clock::now());
}

void Pacer::before_launch(std::uint64_t stream, CUstream handle, const Work& work, double share) {
  const driver::RelaxedCapture relaxed;
  const Clock::time_point arrived_at = Clock::now();
  std::unique_lock lock(mutex_);
  Clock::time_point now = Clock::now();
  for (;; now = Clock::now()) {
    collect(now);
    const Clock::time_point opens_at = allowance_.opens_at(share, now);
    const auto queue = queues_.find(stream);
    if (now >= opens_at && !is_far_ahead(now) && (queue == queues_.end() || has_room(queue->second, now))) break;
    lock.unlock();
    std::this_thread::sleep_until(std::max(opens_at, now + kBetweenLooks));
    lock.lock();
  }
  if (const auto found = queues_.find(stream); found != queues_.end()) {
    Queue& queue = found->second;
    queue.may_group = !times_.needs_own_time(work) && queues_.size() == 1;
    if (!queue.may_group && queue.grouped > Seconds()) add_mark(queue, handle, queue.group, now);
  }
  bool is_busy = false;
  for (auto& [id, queue] : queues_) {
    const Seconds stalled = now - queue.moved_at;
    Mark& oldest = queue.marks.front();
    // One that is simply long takes no longer than before.
    if (now - arrived_at > kLongHold && stalled > oldest.expected + kLongHold)
      oldest.stalled = std::min<Seconds>(stalled, Clock::now() - passed_at_);
    // A kernel that never ends must not make every rest count as work.
    is_busy |= id == stream || (oldest.launches != 0 && stalled < patience());
  }
  if (is_busy) return;
  if (CUevent event = events_.record_in(handle))
    queues_[stream] = {.marks = {{event, 0, Clock::now()}}, .moved_at = now, .busy_before = busy_};
}

void Pacer::after_launch(std::uint64_t stream, CUstream handle, const Work& work) {
  const driver::RelaxedCapture relaxed;
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  Queue& queue = queues_.try_emplace(stream, Queue{.moved_at = now, .busy_before = busy_}).first->second;
  ++queue.launches;
  ++queue.unmarked;
  const bool joins_group = std::exchange(queue.may_group, false) && queue.marks.size() <= kMostMarks;
  // Behind fewer marks the stream is about to go idle, which only a mark can tell.
  const bool is_last = queue.unmarked >= kLaunchesInGroup || queue.marks.size() < 2;
  if (joins_group && (!is_last || queue.grouped > Seconds())) {
    queue.group.is_wide = work.is_wide || (queue.group.is_wide && queue.grouped > Seconds());
    queue.grouped += std::max(times_.expected(work, {}), kShortestLaunch);
    if (is_last) add_mark(queue, handle, queue.group, now);
  } else {
    add_mark(queue, handle, work, now);
  }
  allowance_.note_work(queue.moved_at + in_ticks(queue.expected()), now);
}

void Pacer::add_mark(Queue& queue, CUstream handle, const Work& work, Clock::time_point now) {
  if (queue.marks.size() > kMostMarks) return;
  CUevent event = events_.record_in(handle);
  if (event == nullptr)
    return log::insist_once("event", "a launch could not be timed, so the compute limit may be passed");
  const bool is_group = work.kind == Work::kGroup;
  const Seconds expected =
      std::exchange(queue.grouped, {}) + (is_group ? Seconds() : times_.expected(work, kQueuedInStream));
  const bool was_idle = !queue.marks.empty() && queue.marks.back().launches == 0;
  const Seconds launching =
      was_idle ? std::min<Seconds>(now - queue.marks.back().made_at, kLongestLaunchCall) : Seconds();
  queue.marks.push_back({event, std::exchange(queue.unmarked, 0), now, work, expected,
                         work.is_wide && !is_group ? times_.shortest(work) : Seconds(), launching});
}

}  // namespace elastic::limits
