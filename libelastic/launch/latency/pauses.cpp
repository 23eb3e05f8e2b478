#include "launch/latency/pauses.h"

#include <algorithm>
#include <cstddef>

#include "driver/api.h"
#include "launch/latency/joins.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using namespace std::chrono_literals;
using driver::api;
using peers::PausePage;
using registry::Clock;

constexpr Clock::duration kLookAtFloor = 4ms;
constexpr Clock::duration kLookAtFloorWithoutServer = 16ms;

/// When this thread last launched in a stream of higher priority that the program has given no class.
constinit thread_local Clock::time_point thread_served_at;

bool has_wish(const PausePage& page, Clock::time_point now) {
  return peers::is_near(page.wish_for_checkpoints, now, registry::kAloneAfter);
}

}  // namespace

Pauses::Pauses(std::shared_ptr<registry::Context> context, const Options& options, registry::Journal& journal,
               driver::OwnThread& thread, PausePage::Pointer own)
    : context_(std::move(context)), options_(options), journal_(journal), thread_(thread) {
  own_.page = own.get();
  own_.owner = std::move(own);
}

void Pauses::share(PausePage::Pointer page) {
  shared_.owner = std::move(page);
  shared_.page = shared_.owner.get();
  has_tried_to_share_ = true;
}

CUdeviceptr Pauses::address_of(Page& page) {
  std::call_once(page.pinned, [&] {
    const driver::RelaxedCapture relaxed;
    const driver::ContextScope scope(context_->handle);
    CUresult status = api().cuMemHostRegister(page.page, PausePage::kBytes, CU_MEMHOSTREGISTER_DEVICEMAP);
    if (status == CUDA_SUCCESS) status = api().cuMemHostGetDevicePointer(&page.address, page.page, 0);
    if (const Result<> pinned = driver::check(status, "pinning a page"); !pinned) {
      log::info("nothing pauses for requests", &page == &shared_ ? " of other processes" : "", ": ",
                pinned.error().message, &page == &shared_ ? "; ELASTIC_STATUS_DIR must be on a tmpfs" : "");
    }
  });
  return page.address;
}

Server::Pages Pauses::pages_paused_by(const registry::Stream& stream, Clock::time_point now) {
  const auto if_in_use = [now](PausePage* page) {
    const bool is_in_use = page != nullptr && (peers::is_near(page->batch_launch, now, registry::kAloneAfter) ||
                                               peers::is_near(page->checkpoint, now, kLongestQueue));
    return is_in_use ? page : nullptr;
  };
  Server::Pages pages;
  if (options_.latency_class == LatencyClass::latency) pages.shared = if_in_use(shared_.page);
  if (stream.priority >= context_->lowest_priority) return pages;
  // A thread that feeds both kinds of stream is likely to wait for both.
  if (stream.goals.latency_class != LatencyClass::latency) thread_served_at = now;
  if (stream.is_blocking) blocking_server_at_ = now;
  pages.own = if_in_use(own_.page);
  return pages;
}

Server* Pauses::server_of(registry::Stream& stream, bool takes) {
  const auto find = [&]() -> Server* {
    const auto found = std::ranges::find_if(servers_, [&](const Server& each) { return each.is_of(stream); });
    return found == servers_.end() ? nullptr : &*found;
  };
  if (Server* server = find(); server != nullptr || !takes) return server;
  if (address_of(own_) == 0) return nullptr;
  const double target_ms =
      latency_ms_for(options_.rules, stream.id, journal_.name_of(stream.id)).value_or(options_.latency_ms);
  const std::lock_guard lock(taking_);
  if (Server* taken_meanwhile = find()) return taken_meanwhile;
  for (std::size_t i = 0; i < servers_.size(); ++i) {
    if (servers_[i].take(stream, own_.owner->marks[i], 1U << i, target_ms, Clock::now())) return &servers_[i];
  }
  return nullptr;
}

void Pauses::mark(Server& server, CUstream handle) {
  const std::lock_guard in_order(server.marking);
  const std::optional<std::uint32_t> mark = server.take_mark(Clock::now());
  if (!mark) return;
  const auto index = static_cast<std::size_t>(&server - servers_.data());
  const CUdeviceptr address = own_.address + offsetof(PausePage, marks) + index * sizeof(std::uint32_t);
  if (api().cuStreamWriteValue32(handle, address, *mark, CU_STREAM_WRITE_VALUE_DEFAULT) != CUDA_SUCCESS)
    own_.owner->marks[index] = *mark;
}

Checkpoints Pauses::checkpoints_for(registry::Stream& stream, CUstream handle, bool others_wish,
                                    Clock::time_point now) {
  Checkpoints checkpoints{{0, others_wish ? word_to_wait_at(shared_, now) : 0}};
  if (stream.is_outranked() && stream.priority == context_->lowest_priority) {
    if (now - thread_served_at < Joins::kLastsFor ||
        (handle == CU_STREAM_LEGACY && now - blocking_server_at_.load() < Joins::kLastsFor))
      stream.latency.joined_at = now;
    if (!Joins::is_joined(stream, now) && greet(own_, now)) checkpoints.words[0] = word_to_wait_at(own_, now);
  }
  registry::LatencyState& state = stream.latency;
  const double yielded = microseconds_yielded_;
  if (const double before = state.context_yielded.exchange(yielded); checkpoints && state.has_checkpoints)
    state.yielded = state.yielded + (yielded - before);
  return checkpoints;
}

bool Pauses::is_request_expected(Clock::time_point now) const {
  return std::ranges::any_of(std::array{own_.page.load(), shared_.page.load()}, [now](const PausePage* page) {
    return page != nullptr && peers::is_near(page->expecting_request, now, registry::kAloneAfter);
  });
}

void Pauses::note_undivided_launch(Clock::time_point now) {
  for (const Page* page : {&own_, &shared_}) {
    if (page->is_waited_at) peers::refresh(page->page.load()->undivided_launch, now);
  }
}

bool Pauses::greet(const Page& page, Clock::time_point now) {
  PausePage* words = page.page;
  if (words == nullptr) return false;
  peers::refresh(words->batch_launch, now);
  return has_wish(*words, now);
}

CUdeviceptr Pauses::word_to_wait_at(Page& page, Clock::time_point now) {
  if (address_of(page) == 0) return 0;
  // No checkpoint is queued unless a thread of ours is there to end the wait.
  if (!page.is_waited_at) {
    if (!thread_.wake()) return 0;
    page.is_waited_at = true;
    thread_.wake();
  }
  peers::refresh(page.page.load()->checkpoint, now);
  return page.address;
}

Clock::duration Pauses::look(Clock::time_point now) {
  Clock::duration next = Clock::duration::max();
  for (Server& server : servers_) next = std::min(next, server.look(now));
  bool is_active = next != Clock::duration::max();
  for (Page* page : {&own_, &shared_}) {
    if (!page->is_waited_at) continue;
    PausePage& words = *page->page;
    if (words.is_turn_of_batch(now)) words.pausers = 0;
    if (page->floor.look(now.time_since_epoch(), words.pausers != 0)) words.give_batch_a_turn(now);
    const bool has_server = has_wish(words, now);
    is_active = is_active || has_server;
    next = std::min(next, has_server ? kLookAtFloor : kLookAtFloorWithoutServer);
  }
  microseconds_yielded_ = (own_.floor.yielded() + shared_.floor.yielded()).count();
  if (!is_active) context_->has_latency_work = false;
  return next;
}

}  // namespace elastic::launch
