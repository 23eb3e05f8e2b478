#include "tests/support/fake_driver/engine.h"

#include <algorithm>

#include "tests/support/fake_driver/entry.h"

namespace fake {
namespace {

// A real driver also makes the host wait once about this much is queued.
constexpr std::size_t kMostQueued = 1024;
constexpr Time kRoundingError{1e-6};

}  // namespace

MarkerPointer Engine::submit(const std::shared_ptr<Queue>& queue, Work work) {
  while (queued_ >= kMostQueued && step(Time::max())) {
  }
  MarkerPointer marker = work.marker;
  if (queue->work.empty()) busy_.push_back(queue);
  queue->work.push_back(std::move(work));
  ++queued_;
  if (queue->work.size() == 1) end_finished_work();
  return marker;
}

std::vector<MarkerPointer> Engine::tails(const std::function<bool(const Queue&)>& is_wanted) const {
  std::vector<MarkerPointer> markers;
  for (const std::shared_ptr<Queue>& queue : busy_) {
    if (is_wanted(*queue)) markers.push_back(queue->work.back().marker);
  }
  return markers;
}

void Engine::pass(Time time) {
  const Time end = now_ + time;
  while (now_ + kRoundingError < end && step(end - now_)) {
  }
  now_ = std::max(now_, end);
}

void Engine::run_until(const Marker& marker) {
  while (!marker.reached) {
    if (!step(Time::max())) wait_for_another_call();
  }
}

bool Engine::step(Time most) {
  const auto waits_on_memory = [](const std::shared_ptr<Queue>& queue) { return bool(queue->work.front().may_end); };
  if (const std::size_t before = queued_; std::ranges::any_of(busy_, waits_on_memory)) {
    end_finished_work();
    if (queued_ != before) return true;
  }
  std::vector<Work*> ready;
  for (const std::shared_ptr<Queue>& queue : busy_) {
    Work& head = queue->work.front();
    if (head.turn != 0 && head.load && head.load->behaviour != Behaviour::waits) ready.push_back(&head);
  }
  if (ready.empty()) return false;
  std::ranges::sort(ready, {}, &Work::turn);
  std::vector<const Load*> loads(ready.size());
  std::ranges::transform(ready, loads.begin(), [](const Work* work) { return &*work->load; });

  const std::vector<double> speeds = speeds_of(loads);
  for (std::size_t i = 0; i < speeds.size(); ++i) {
    if (speeds[i] > 0) most = std::min(most, loads[i]->left / speeds[i]);
  }
  for (std::size_t i = 0; i < speeds.size(); ++i) {
    if (speeds[i] > 0 && !ready[i]->start) ready[i]->start = now_;
    ready[i]->load->left -= most * speeds[i];
  }
  now_ += most;
  end_finished_work();
  return true;
}

void Engine::end_finished_work() {
  for (bool changed = true; changed;) {
    changed = false;
    for (const std::shared_ptr<Queue>& queue : busy_) {
      while (!queue->work.empty() && end_head_if_finished(*queue)) changed = true;
    }
  }
  std::erase_if(busy_, [](const std::shared_ptr<Queue>& queue) { return queue->work.empty(); });
}

bool Engine::end_head_if_finished(Queue& queue) {
  Work& head = queue.work.front();
  std::erase_if(head.after, [](const MarkerPointer& marker) { return marker->reached.has_value(); });
  if (!head.after.empty() || (head.may_end && !head.may_end())) return false;
  if (head.turn == 0) head.turn = ++turns_;
  if (head.load && head.load->behaviour == Behaviour::waits) {
    if (signals_ == 0) return false;
    --signals_;
  } else if (head.load) {
    if (head.load->left > kRoundingError) return false;
    if (head.load->behaviour == Behaviour::signals) ++signals_;
  }
  head.marker->reached = now_;
  if (head.on_end) head.on_end(head.start.value_or(now_), now_);
  queue.work.pop_front();
  --queued_;
  return true;
}

}  // namespace fake
