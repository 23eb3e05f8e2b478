#include "launch/gate/context_drain.h"

#include <algorithm>
#include <thread>

#include "driver/api.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using namespace std::chrono_literals;
using driver::api;
using registry::Clock;

constexpr auto kFirstPatience = 60ms;
constexpr auto kPatienceWhileResting = 2ms;

// The program's threads are held for at most one part in this many of the time.
constexpr int kRestPerWait = 25;
constexpr int kEagerRestPerWait = 4;

}  // namespace

ContextDrain::ContextDrain(registry::Registry& registry, Gate& gate, bool eager)
    : registry_(registry), gate_(gate), eager_(eager), patience_(eager ? kMostPatience : kFirstPatience) {}

bool ContextDrain::run(registry::Context& context, const std::function<void()>& work, bool insists) {
  if (!registry_.is_usable(context)) return false;
  const driver::ContextScope scope(context.handle);
  if (!scope) return false;
  // What outlasted the last attempt is still running, and may be a kernel that never ends.
  if (context.drained != nullptr && api().cuEventQuery(context.drained) == CUDA_ERROR_NOT_READY) return false;
  const Clock::time_point start = Clock::now();
  const bool resting = start < resting_until() && !insists;
  // A thread whose queue is limited is held anyway, and another process keeps the GPU busy meanwhile.
  const std::chrono::milliseconds patience = insists || context.limits_queues(start) ? kMostPatience : patience_;
  const Gate::Closure closure(gate_);
  if (!drain(context, closure, resting ? kPatienceWhileResting : patience)) {
    if (resting) return false;
    log::debug("the GPU did not drain within ", patience.count(), " ms");
    resting_until_ = Clock::now() + (insists ? patience_ : patience) * (eager_ ? kEagerRestPerWait : kRestPerWait);
    patience_ = std::min(2 * patience_, kMostPatience);
    return false;
  }
  const Clock::time_point drained = Clock::now();
  work();
  log::debug("drained in ", (drained - start) / 1us, " us, then idle for ", (Clock::now() - drained) / 1us, " us");
  return true;
}

bool ContextDrain::drain(registry::Context& context, const Gate::Closure& closure, Clock::duration patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  const auto pause = [deadline] {
    std::this_thread::sleep_for(20us);
    return Clock::now() < deadline;
  };
  while (!closure.is_clear()) {
    if (!pause()) return false;
  }
  if (!driver::record_all_work(context.handle, context.drained)) return false;
  CUresult status = CUDA_SUCCESS;
  do {
    status = api().cuEventQuery(context.drained);
  } while (status == CUDA_ERROR_NOT_READY && pause());
  return status == CUDA_SUCCESS;
}

}  // namespace elastic::launch
