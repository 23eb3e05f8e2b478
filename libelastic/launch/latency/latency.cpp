#include "launch/latency/latency.h"

#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "driver/api.h"
#include "support/log.h"
#include "support/user_text.h"

namespace elastic::launch {
namespace {

using namespace std::chrono_literals;
using peers::PausePage;
using registry::Clock;

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr plan::Duration kEmptyLaunch = 3us;
constexpr auto kBetweenSearchesForServers = 500ms;
/// The driver may still be waiting for a context's checkpoints when that already counts as ended.
constexpr auto kOutlivesContext = 1min;

void note_rank(const registry::Stream& stream) {
  registry::Context& context = *stream.context;
  const Clock::time_point now = stream.last_launch.load(kRelaxed);
  if (stream.priority < context.lowest_priority.load(kRelaxed) &&
      now - context.lowest_launch_at.load(kRelaxed) < Pauses::kLongestQueue)
    return;
  context.lowest_priority.store(stream.priority, kRelaxed);
  context.lowest_launch_at.store(now, kRelaxed);
}

bool has_ranks(const registry::Context& context) {
  return context.highest_priority.load(kRelaxed) < context.lowest_priority.load(kRelaxed);
}

}  // namespace

Latency::Latency(const Options& options, registry::Registry& registry, Preparer& preparer, OnWork on_work,
                 OnWork on_waiting)
    : options_(options),
      registry_(registry),
      preparer_(preparer),
      on_work_(std::move(on_work)),
      on_waiting_(std::move(on_waiting)),
      is_on_(options.policy == Policy::automatic && options.plans != Plans::frozen && options.loading.is_interposed),
      thread_("elastic-pause", [this] { return step(); }) {}

Checkpoints Latency::note_kernel(registry::Stream& stream, CUstream handle, const registry::Kernel& kernel,
                                 const registry::Shape& shape) {
  plan::Duration work = kEmptyLaunch;
  bool is_untimed = false;
  const Pauses* pauses = stream.context->pauses.load();
  if (pauses != nullptr && shape.is_wide_for(stream.context->gpu)) {
    const plan::Duration timed = kernel.longest_time_of(shape);
    is_untimed = timed == plan::Duration();
    work += is_untimed ? plan::kBetweenCheckpoints : timed;
  }
  if (pauses != nullptr && !pauses->is_request_expected(stream.last_launch.load(kRelaxed)))
    work /= plan::kSparserWhileIdle;
  const Checkpoints checkpoints = note_launch(stream, handle, 1, work);
  const bool is_long = work >= plan::kWorthDividing;
  if (checkpoints && (is_untimed || (is_long && kernel.module && kernel.forms() == nullptr)))
    stream.context->pauses.load()->note_undivided_launch(Clock::now());
  return is_long ? checkpoints : Checkpoints{};
}

Checkpoints Latency::note_graph(registry::Stream& stream, CUstream handle, std::uint32_t kernels, bool is_timed) {
  const Checkpoints checkpoints = note_launch(stream, handle, kernels, plan::kBetweenCheckpoints);
  if (checkpoints && !is_timed) stream.context->pauses.load()->note_undivided_launch(Clock::now());
  return checkpoints;
}

Checkpoints Latency::note_launch(registry::Stream& stream, CUstream handle, std::uint32_t kernels,
                                 plan::Duration work) {
  if (!is_on_ || !stream.is_scheduled()) return {};
  note_rank(stream);
  Pauses* pauses = pauses_of(stream.context, stream.last_launch.load(kRelaxed));
  if (pauses == nullptr) return {};
  registry::LatencyState& state = stream.latency;
  const Clock::time_point now = Clock::now();
  const bool may_serve = options_.latency_class == LatencyClass::latency || has_ranks(*stream.context);
  if (may_serve && !is_in_use()) is_in_use_ = true;
  const bool others_wish = pauses->greet_other_processes(now);
  if (!(others_wish || may_serve) || !may_add_work(stream.context, now)) {
    state.has_checkpoints.store(false, kRelaxed);
    state.is_involved.store(false, kRelaxed);
    return {};
  }
  const Server::Pages pages = pauses->pages_paused_by(stream, now);
  Server* server = pages.own != nullptr || pages.shared != nullptr ? pauses->server_of(stream, true) : nullptr;
  if (server != nullptr && server->note_launch(now, kernels, pages, !options_.report.empty())) thread_.wake();

  // A long launch gets a checkpoint of its own, so a request waits for it or for the short ones before it.
  const plan::Duration unchecked = plan::Duration(state.microseconds_since_checkpoint.load(kRelaxed)) + work;
  const bool is_due = unchecked >= plan::kBetweenCheckpoints;
  const Checkpoints checkpoints = pauses->checkpoints_for(stream, handle, others_wish, now);
  const bool has_checkpoints = checkpoints && (!is_due || checkpoints.queue_in(handle));
  state.microseconds_since_checkpoint.store(static_cast<float>((is_due ? work : unchecked).count()), kRelaxed);
  state.has_checkpoints.store(has_checkpoints, kRelaxed);
  const bool is_involved = has_checkpoints || server != nullptr;
  state.is_involved.store(is_involved, kRelaxed);
  if (std::atomic<bool>& has_work = stream.context->has_latency_work;
      is_involved && !has_work.load(kRelaxed) && !has_work.exchange(true))
    on_work_(stream.context);
  return has_checkpoints ? checkpoints : Checkpoints{};
}

/// What waits may wait for paused work, or count on the places in the driver's queue that we would take.
bool Latency::may_add_work(const std::shared_ptr<registry::Context>& context, Clock::time_point now) {
  if (!preparer_.request_vetting()) return false;
  if (!registry_.waiting_work().may_wait()) return true;
  if (now - told_of_waiting_at_.load(kRelaxed) >= registry::kAloneAfter) {
    told_of_waiting_at_ = now;
    // The planner would also follow streams of narrow launches, which they would feel.
    if ((context->has_had_wide_launch || !context->has_had_company) && !context->watched.exchange(true))
      on_waiting_(context);
  }
  return false;
}

Pauses* Latency::pauses_of(const std::shared_ptr<registry::Context>& context, Clock::time_point now) {
  Pauses* pauses = context->pauses.load();
  const bool seeks = (pauses == nullptr || !pauses->has_tried_to_share()) && options_.loading.is_preloaded &&
                     now - context->sought_servers_at.load(kRelaxed) >= kBetweenSearchesForServers;
  if (seeks) context->sought_servers_at = now;
  // Only a server makes the file, so that other programs open nothing.
  const bool shares =
      seeks && (options_.latency_class == LatencyClass::latency ||
                ::access(PausePage::path_in(options_.status_dir, context->gpu.uuid).c_str(), F_OK) == 0);
  if (!shares && (pauses != nullptr || !has_ranks(*context))) return pauses;

  const std::lock_guard lock(mutex_);
  if (pauses = context->pauses.load(); pauses == nullptr) {
    Result<PausePage::Pointer> own = PausePage::create();
    if (!own) return nullptr;
    new_.push_back({std::make_unique<Pauses>(context, options_, registry_.journal(), thread_, *std::move(own))});
    context->pauses = pauses = new_.back().pauses.get();
  }
  if (shares && !pauses->has_tried_to_share()) {
    Result<PausePage::Pointer> shared = PausePage::open(options_.status_dir, context->gpu.uuid);
    if (!shared) log::warn_once("pauses", printable(concat("no process pauses for another: ", shared.error().message)));
    pauses->share(shared ? *std::move(shared) : nullptr);
  }
  thread_.wake();
  return pauses;
}

void Latency::note_end(registry::Stream& stream, CUstream handle) {
  Pauses* pauses = stream.context->pauses;
  if (pauses == nullptr || registry_.waiting_work().may_wait()) return;
  if (Server* server = pauses->server_of(stream)) pauses->mark(*server, handle);
}

void Latency::note_wait_for(CUstream handle, bool is_idle) {
  registry::Stream* stream = registry_.look_up(handle, nullptr).stream;
  Pauses* pauses = stream == nullptr ? nullptr : stream->context->pauses.load();
  if (pauses == nullptr) return;
  if (!is_idle) return note_end(*stream, handle);
  if (Server* server = pauses->server_of(*stream)) server->note_idle(Clock::now());
}

void Latency::note_record(CUevent event, CUstream handle) {
  registry::Stream* stream = registry_.look_up(handle, nullptr).stream;
  if (stream == nullptr) return;
  note_end(*stream, handle);
  joins_.note_record(event, *stream);
}

void Latency::note_wait_for_event(CUstream handle, CUevent event) {
  registry::Stream* stream = registry_.look_up(handle, nullptr).stream;
  Pauses* pauses = stream == nullptr ? nullptr : stream->context->pauses.load();
  const Clock::time_point now = Clock::now();
  if (pauses != nullptr && joins_.note_wait(*stream, event, now)) pauses->release(now);
}

void Latency::note_wait_for_context(CUcontext handle, bool has_ended) {
  if (handle == nullptr) driver::api().cuCtxGetCurrent(&handle);
  const Clock::time_point now = Clock::now();
  for (const std::shared_ptr<registry::Context>& context : registry_.contexts()) {
    Pauses* pauses = context->pauses;
    if (context->handle != handle || pauses == nullptr) continue;
    for (Server& server : pauses->servers()) (server.*(has_ended ? &Server::end_wait : &Server::begin_wait))(now);
  }
}

driver::OwnThread::Duration Latency::step() {
  auto next = driver::OwnThread::kUntilWoken;
  // A signal handler may have interrupted the thread that has the lock.
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
    std::ranges::move(std::exchange(new_, {}), std::back_inserter(watched_));
  } else {
    next = 1ms;
  }
  const Clock::time_point now = Clock::now();
  for (Watched& each : watched_) {
    next = std::min(next, each.pauses->look(now));
    if (!each.pauses->context().alive && !each.ended_at) each.ended_at = now;
  }
  std::erase_if(watched_,
                [now](const Watched& each) { return each.ended_at && now - *each.ended_at > kOutlivesContext; });
  return next;
}

}  // namespace elastic::launch
