#include "launch/latency/server.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "support/log.h"

namespace elastic::launch {
namespace {

using namespace std::chrono_literals;
using registry::Clock;

/// Between a request's launches. After so long its thread has gone on to something else, or is stuck behind the batch.
constexpr Clock::duration kLongestGap = 2ms;
/// A thread that launches for so long, and waits for nothing, serves no requests.
constexpr Clock::duration kLongestWithoutEnd = 1s;
/// The batch goes on half a look late, so this costs it 1.5% of the requests' time.
constexpr int kLooksPerRequest = 32;
constexpr Clock::duration kShortestLook = 20us;
constexpr Clock::duration kLongestLook = 1ms;
constexpr Clock::duration kLookWhileIdle = 250ms;
/// For so long after a request, the batch keeps its checkpoints for the next.
constexpr Clock::duration kLongestIdle = 10min;
/// For about so long, a launch is in the way once it has been queued.
constexpr Clock::duration kUsualQueue = 100ms;
constexpr std::size_t kRequestsInFigures = 1000;

}  // namespace

bool Server::take(registry::Stream& stream, const std::atomic<std::uint32_t>& mark, std::uint32_t own_bit,
                  double target_ms, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (stream_ && (running_ || now - last_launch_ < registry::kAloneAfter)) return false;
  lengths_.resize(kRequestsInFigures);
  stream_ = stream.shared_from_this();
  mark_reached_ = &mark;
  own_bit_ = own_bit;
  target_ms_ = target_ms;
  last_launch_ = now;
  rule_ = {};
  has_begun_trial_ = false;
  requests_ = 0;
  stream_id_ = stream.id + 1;
  return true;
}

bool Server::note_launch(Clock::time_point now, std::uint32_t kernels, Pages pages, bool times_all) {
  const std::lock_guard lock(mutex_);
  update(now);
  const Clock::duration gap = now - std::exchange(last_launch_, now);
  if (!running_) {
    pages_ = pages;
    rule_.add_gap(gap);
    refresh(&peers::PausePage::expecting_request, now);
    if (pages.shared != nullptr && shared_bit_ == 0)
      shared_bit_ = 1U << pages.shared->servers_so_far++ % peers::PausePage::kServers;
    const bool is_patient = now < stream_->latency.tries_pauses_until.load();
    const auto has_checkpoints = [&](const peers::PausePage* page) {
      return page != nullptr && peers::is_near(page->checkpoint, now, registry::kAloneAfter) &&
             !(is_patient && peers::is_near(page->undivided_launch, now, kUsualQueue));
    };
    running_ = {.begun = now,
                .last_end = now,
                .delay = rule_.delay(),
                .met_checkpoints = has_checkpoints(pages.own) || has_checkpoints(pages.shared)};
  }
  running_->kernels += kernels;
  running_->is_marked = running_->is_awaited = false;
  if (running_->kernels >= 2 && !std::exchange(has_begun_trial_, true))
    stream_->latency.tries_pauses_until = now + std::chrono::duration_cast<Clock::duration>(plan::kLongestFirstTrial);
  if (rule_.has_decided()) stream_->latency.tries_pauses_until.store({}, std::memory_order_relaxed);
  if (running_->is_followed || (running_->kernels < 2 && !times_all)) return false;
  running_->is_followed = true;
  update(now);
  return true;
}

std::optional<std::uint32_t> Server::take_mark(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  update(now);
  if (running_ && !running_->is_followed) running_.reset();
  if (!running_ || std::exchange(running_->is_marked, true)) return std::nullopt;
  running_->last_end = now;
  return ++last_mark_;
}

void Server::note_idle(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (running_) finish(now);
}

void Server::begin_wait(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (!running_ || running_->is_marked) return;
  running_->is_awaited = true;
  // The wait is for this context's batch too.
  if (pages_.own == nullptr) return;
  give_up(now);
}

void Server::end_wait(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (running_ && running_->is_awaited) finish(now);
}

Clock::duration Server::look(Clock::time_point now) {
  if (stream_id_ == 0) return Clock::duration::max();
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return kShortestLook;
  update(now);
  if (now - last_launch_ > kLongestIdle && !running_) return Clock::duration::max();
  if (rule_.wants_checkpoints()) refresh(&peers::PausePage::wish_for_checkpoints, now);
  if (running_ || rule_.expects_request(now - last_launch_)) refresh(&peers::PausePage::expecting_request, now);
  if (!running_ && now - published_at_ >= kLookWhileIdle && stream_->latency.requests != requests_) {
    published_at_ = now;
    publish();
  }
  if (!running_ || !running_->is_followed) return kLookWhileIdle;
  return std::clamp((now - running_->begun) / kLooksPerRequest, kShortestLook, kLongestLook);
}

void Server::update(Clock::time_point now) {
  if (!running_) return;
  if (running_->is_marked && mark_reached_->load() == last_mark_) return finish(now);
  const bool is_lost = !running_->is_marked && !running_->is_awaited &&
                       (now - last_launch_ > kLongestGap || now - running_->last_end > kLongestWithoutEnd);
  if (is_lost) return give_up(now);
  if (running_->is_followed)
    set_pause(running_->kernels >= 2 && running_->delay && now - running_->begun >= *running_->delay, now);
}

void Server::give_up(Clock::time_point now) {
  if (running_->is_followed) set_pause(false, now);
  if (running_->kernels >= 2) rule_.add_unended(now.time_since_epoch());
  running_.reset();
}

void Server::finish(Clock::time_point now) {
  const Running done = *std::exchange(running_, std::nullopt);
  stream_->latency.microseconds_per_kernel.store(0, std::memory_order_relaxed);
  if (!done.is_followed) return;
  set_pause(false, now);
  const plan::Duration length = std::max(now - done.begun, Clock::duration());
  lengths_[requests_++ % lengths_.size()] = static_cast<float>(length.count());
  if (done.kernels < 2) return;
  stream_->latency.microseconds_per_kernel.store(static_cast<float>(length.count() / done.kernels),
                                                 std::memory_order_relaxed);
  const bool paused = rule_.delay().has_value();
  rule_.add({now.time_since_epoch(), length, done.kernels, done.delay, done.met_checkpoints}, target());
  if (paused != rule_.delay().has_value())
    log::debug(paused ? "pauses end" : "pauses begin", " after a request of ", std::lround(length.count()), " us");
}

void Server::refresh(peers::Word peers::PausePage::*word, Clock::time_point now) const {
  for (peers::PausePage* page : {pages_.own, pages_.shared}) {
    if (page != nullptr) peers::refresh(page->*word, now);
  }
}

void Server::set_pause(bool pauses, Clock::time_point now) const {
  if (pages_.own != nullptr) pages_.own->set(own_bit_, pauses, now);
  if (pages_.shared != nullptr) pages_.shared->set(shared_bit_, pauses, now);
}

plan::Duration Server::target() const {
  const double own = stream_->goals.latency_ms;
  return std::chrono::duration<double, std::milli>(own != 0 ? own : target_ms_);
}

void Server::publish() {
  std::array<float, kRequestsInFigures> copy{};
  std::ranges::copy(lengths_, copy.begin());
  const std::span lengths(copy.data(), std::min<std::uint64_t>(requests_, copy.size()));
  if (lengths.empty()) return;
  const auto percentile = [&](std::size_t percent) {
    const auto place = lengths.begin() + static_cast<std::ptrdiff_t>(lengths.size() * percent / 100);
    std::ranges::nth_element(lengths, place);
    return *place;
  };
  registry::LatencyState& figures = stream_->latency;
  figures.median = percentile(50);
  figures.p99 = percentile(99);
  figures.target = target().count();
  figures.cause_of_miss = figures.target != 0 && figures.p99 > figures.target ? rule_.cause_of_miss() : "";
  figures.requests = requests_;
}

}  // namespace elastic::launch
