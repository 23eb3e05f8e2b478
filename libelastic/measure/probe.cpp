#include "measure/probe.h"

#include <utility>

#include "driver/api.h"

namespace elastic::measure {
namespace {

using driver::api;
using driver::check;

// Elapsed times come as a float of milliseconds, which resolves a quarter of a microsecond up to here.
constexpr std::chrono::seconds kMoveOriginAfter{2};

// A stream that launches seldom is marked each time, or it would look idle while its kernel runs.
constexpr std::chrono::milliseconds kMarkAtLeastEvery{1};

}  // namespace

Result<GpuTime> Timeline::time_of(CUevent& event) {
  if (origin_ == nullptr) {
    CUevent spare = nullptr;
    if (auto created = check(api().cuEventCreate(&spare, CU_EVENT_DEFAULT), "creating an event"); !created) {
      return created.error();
    }
    origin_ = std::exchange(event, spare);
    return origin_time_;
  }
  float milliseconds = 0;
  if (auto read = check(api().cuEventElapsedTime(&milliseconds, origin_, event), "reading an event"); !read) {
    return read.error();
  }
  const GpuTime time = origin_time_ + std::chrono::duration<double, std::milli>(milliseconds);
  if (time - origin_time_ > kMoveOriginAfter) {
    std::swap(origin_, event);
    origin_time_ = time;
  }
  return time;
}

void Probe::announce(CUstream stream) {
  is_announced_ = false;
  const std::chrono::microseconds between = time_between_waits.load(std::memory_order_relaxed);
  if (between.count() == 0) return;
  const auto now = registry::Clock::now();
  if (now - last_announcement_ < between || room() < 2 || !try_to_mark(stream, true)) return;
  append({.marked = true});
  is_announced_ = true;
  last_announcement_ = now;
}

void Probe::add(Note note, CUstream stream, bool last) {
  // Only a mark lets notes be collected, so the last place is kept for one.
  const std::uint32_t places = room();
  note.in_graph = !last;
  note.follows_closely = has_pending_marks();
  note.marked = places > 0 && last &&
                try_to_mark(stream, is_announced_ || note.took_turn, note.took_turn ? kMostEvents : kEvents);
  note.timed = note.marked && is_announced_;
  if (places <= 1 && !note.marked) {
    gap_ = true;
    return;
  }
  note.after_gap = std::exchange(gap_, false);
  append(std::move(note));
}

void Probe::append(Note note) {
  const std::uint32_t added = added_.load(std::memory_order_relaxed);
  const bool marked = note.marked;
  notes_[added % kNotes] = std::move(note);
  added_.store(added + 1, std::memory_order_release);
  if (marked) marks_added_.fetch_add(1, std::memory_order_release);
}

const Note* Probe::queued(std::uint32_t place) const {
  const std::uint32_t first = collected_.load();
  return place < added_.load() - first ? &notes_[(first + place) % kNotes] : nullptr;
}

bool Probe::try_to_mark(CUstream stream, bool is_due, std::uint32_t most_pending) {
  const std::uint32_t marks = marks_added_.load(std::memory_order_relaxed);
  const std::uint32_t pending = marks - marks_collected_.load(std::memory_order_acquire);
  // Marks thin out in a deep queue, so that the events last to its end.
  const std::uint32_t stride =
      std::max(launches_per_mark.load(std::memory_order_relaxed), pending > kEvents / 2 ? 8U : 1U);
  const auto now = registry::Clock::now();
  const bool is_seldom = pending <= kEvents / 4 && now - last_mark_ >= kMarkAtLeastEvery;
  is_due = ++unmarked_ >= stride || is_due || eager_marks_ > 0 || is_seldom;
  if (!is_due || pending >= most_pending) return false;
  if (spares_queue.load(std::memory_order_relaxed) &&
      (pending >= kSparingMarks || unmarked_ < 1U << pending >> kCloseMarks))
    return false;
  CUevent& event = events_[marks % kMostEvents];
  // Making an event takes longer than a launch.
  if (event == nullptr && pending < kEvents) std::swap(event, events_[(marks - kEvents) % kMostEvents]);
  if (!driver::ensure_event_in(context_, event, CU_EVENT_DEFAULT) || api().cuEventRecord(event, stream) != CUDA_SUCCESS)
    return false;
  unmarked_ = 0;
  if (eager_marks_ > 0) --eager_marks_;
  last_mark_ = now;
  return true;
}

Result<> Probe::collect(Timeline& timeline, std::vector<Note>& finished) {
  const std::uint32_t marks = marks_added_.load(std::memory_order_acquire);
  for (std::uint32_t mark = marks_collected_.load(); mark != marks; marks_collected_.store(++mark)) {
    CUevent& event = events_[mark % kMostEvents];
    const CUresult status = api().cuEventQuery(event);
    if (status == CUDA_ERROR_NOT_READY) break;
    if (status != CUDA_SUCCESS) return check(status, "querying an event");
    const auto end = timeline.time_of(event);
    if (!end) return end.error();
    std::uint32_t next = collected_.load();
    do {
      finished.push_back(std::move(notes_[next++ % kNotes]));
    } while (!finished.back().marked);
    finished.back().begin = std::exchange(last_mark_reached_, *end);
    finished.back().end = *end;
    if (finished.back().follows_closely) per_launch_ = (*end - finished.back().begin) / (next - collected_.load());
    if (finished.back().kernel == nullptr) finished.pop_back();
    collected_.store(next);
  }
  return {};
}

void Probe::clear() {
  for (std::uint32_t next = collected_.load(); next != added_.load(); ++next) notes_[next % kNotes] = {};
  eager_marks_ = kEagerMarks;
  collected_.store(added_.load());
  marks_collected_.store(marks_added_.load());
}

}  // namespace elastic::measure
