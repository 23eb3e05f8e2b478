#include "runtime/drain.h"

#include <algorithm>
#include <thread>

#include "driver/api.h"

namespace elastic::runtime {
namespace {

using namespace std::chrono_literals;
using driver::api;
using registry::Clock;

constexpr auto kBetweenLooks = 500us;
// The gate lets a call through that has waited too long, perhaps during the first.
constexpr int kRounds = 2;
constexpr int kRoundsBesideAbandonedCall = 100;
// So that other threads queue nothing between the drain and the driver's own exit handler.
constexpr auto kClosedAfterStop = 100ms;

}  // namespace

Drain::Drain(registry::Registry& registry, launch::Gate& gate)
    : registry_(registry), gate_(gate), thread_("elastic-drain", [this] {
        run();
        return driver::OwnThread::kUntilWoken;
      }) {}

void Drain::start(bool has_abandoned_call) {
  has_abandoned_call_ = has_abandoned_call;
  thread_.wake();
}

void Drain::stop() {
  is_stopping_ = true;
  // Once it is free, the thread makes no more calls.
  const std::unique_lock left(registry_.lifetimes(), std::chrono::system_clock::now() + kClosedAfterStop);
}

void Drain::run() {
  std::unique_lock lifetimes(registry_.lifetimes());
  const launch::Gate::Closure closure(gate_);
  for (int rounds = 0; !is_stopping_; std::this_thread::sleep_for(kBetweenLooks)) {
    if (is_done_) continue;
    const bool was_clear = closure.is_clear();
    rounds = outwait_queued_work() && (was_clear || has_abandoned_call_) ? rounds + 1 : 0;
    is_done_ = rounds >= (was_clear ? kRounds : kRoundsBesideAbandonedCall);
  }
  lifetimes.unlock();
  std::this_thread::sleep_for(kClosedAfterStop);
}

bool Drain::outwait_queued_work() {
  return std::ranges::all_of(registry_.contexts(), [this](const auto& each) { return outwait_queued_work(*each); });
}

/// A context that has ended or failed runs nothing.
bool Drain::outwait_queued_work(registry::Context& context) {
  if (!registry::Registry::is_alive(context)) return true;
  last_answer_ = Clock::now();
  // During a capture the driver does not tell.
  if (!registry_.is_usable(context)) return false;
  const driver::ContextScope scope(context.handle);
  if (!driver::record_all_work(context.handle, context.drained)) return true;
  while (api().cuEventQuery(context.drained) == CUDA_ERROR_NOT_READY) {
    if (is_stopping_) return false;
    last_answer_ = Clock::now();
    std::this_thread::sleep_for(kBetweenLooks);
  }
  return true;
}

}  // namespace elastic::runtime
