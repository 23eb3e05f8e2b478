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
constexpr Seconds kQueuedWork = Allowance::kTurn / 2;
constexpr Seconds kLeastPatience{1};
constexpr std::uint32_t kGrowthOfOverflow = 4;
/// A launch that ends so soon after a long hold was waiting for the held one.
constexpr Seconds kPromptly{0.025};
constexpr Seconds kLongHold = 4 * kPromptly;
constexpr auto kBetweenLooks = 50us;

}  // namespace

Seconds Pacer::patience() const { return std::clamp(2 * longest_launch_, kLeastPatience, Allowance::kLongestRest); }

void Pacer::pass_oldest(Queue& queue, Clock::time_point now) {
  const Mark mark = queue.marks.front();
  queue.marks.pop_front();
  // Streams overlap, so only what lengthens the busy stretch counts.
  const Seconds later = Events::between(busy_until_, mark.event);
  const bool is_latest = busy_until_ == nullptr || later >= Seconds();
  events_.give_back(is_latest ? std::exchange(busy_until_, mark.event) : mark.event);
  Seconds time =
      std::clamp<Seconds>(later, Seconds(), now - mark.made_at + (mark.launches > 1 ? patience() : kPromptly));
  if (now - queue.released_at < kPromptly) {
    time -= std::min(time, queue.held);
    least_launches_ = std::max(least_launches_, queue.overflow);
  }
  queue.launches -= mark.launches;
  queue.moved_at = now;
  if (mark.launches == 0) return;
  queue.overflow = 0;
  queue.released_at = {};
  allowance_.spend(time, mark.made_at);
  if (account_ != nullptr) account_->add_time(time);
  // It rises faster than it falls, since a queue of long launches overdraws by more.
  const Seconds each = time / mark.launches;
  usual_launch_ += (each - usual_launch_) / (each > usual_launch_ ? 4 : 8);
  longest_launch_ = std::max(longest_launch_, each);
}

void Pacer::collect(Clock::time_point now) {
  // Beginnings first, or another stream's end would count the idle time before them.
  for (const bool only_beginnings : {true, false}) {
    for (auto& [stream, queue] : queues_) {
      while (!queue.marks.empty() && (!only_beginnings || queue.marks.front().launches == 0) &&
             Events::has_passed(queue.marks.front().event))
        pass_oldest(queue, now);
    }
  }
  std::erase_if(queues_, [](const auto& each) { return each.second.marks.empty(); });
}

bool Pacer::has_room(Queue& queue, Clock::time_point now) {
  const auto by_time = static_cast<std::uint32_t>(std::min<double>(kMostMarks, 1 + kQueuedWork / usual_launch_));
  const std::uint32_t most = std::max({by_time, least_launches_, queue.overflow});
  if (queue.launches < most) return true;
  // Each time it takes twice as long, and lets four times as many in.
  if (now - queue.moved_at < patience() * std::max(1.0, std::sqrt(queue.overflow))) return false;
  queue.overflow = kGrowthOfOverflow * std::max(most, queue.launches);
  if (queue.overflow > kMostMarks)
    log::insist_once("long queue", "a launch may be waiting for later ones, so those are let past the compute limit");
  return true;
}

void Pacer::before_launch(std::uint64_t stream, CUstream handle, double share) {
  const driver::RelaxedCapture relaxed;
  const Clock::time_point arrived_at = Clock::now();
  std::unique_lock lock(mutex_);
  Clock::time_point now = Clock::now();
  for (;; now = Clock::now()) {
    collect(now);
    const Clock::time_point opens_at = allowance_.opens_at(share, now);
    const auto queue = queues_.find(stream);
    if (now >= opens_at && (queue == queues_.end() || has_room(queue->second, now))) break;
    lock.unlock();
    std::this_thread::sleep_until(std::max(opens_at, now + kBetweenLooks));
    lock.lock();
  }
  bool is_busy = false;
  for (auto& [id, queue] : queues_) {
    if (now - arrived_at > kLongHold) {
      queue.held = now - queue.moved_at;
      queue.released_at = now;
    }
    // A kernel that never ends must not make every rest count as work.
    is_busy |= id == stream || now - queue.moved_at < patience();
  }
  if (is_busy) return;
  if (CUevent event = events_.record_in(handle)) queues_[stream] = {.marks = {{event, 0, now}}, .moved_at = now};
}

void Pacer::after_launch(std::uint64_t stream, CUstream handle) {
  const driver::RelaxedCapture relaxed;
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  Queue& queue = queues_.try_emplace(stream, Queue{.moved_at = now}).first->second;
  ++queue.launches;
  ++queue.unmarked;
  if (queue.marks.size() > kMostMarks) return;
  CUevent event = events_.record_in(handle);
  if (event == nullptr)
    return log::insist_once("event", "a launch could not be timed, so the compute limit may be passed");
  queue.marks.push_back({event, std::exchange(queue.unmarked, 0), now});
}

}  // namespace elastic::limits
