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
  // While nothing waits the queues do shrink, so the program's calls need only be slowed down until they have.
  const bool slows_down = !insists && !has_slowed_in_vain_ && registry_.waiting_work().nothing_waits();
  const Clock::duration longest_hold = slows_down ? context.longest_hold.load() : Clock::duration();
  Clock::duration patience = patience_;
  if (longest_hold != Clock::duration()) patience += 2 * context.queued_work.load();
  // A thread whose queue is limited is held anyway, and another process keeps the GPU busy meanwhile.
  if (insists || context.limits_queues(start) || patience > kMostPatience) patience = kMostPatience;
  const Gate::Closure closure(gate_, longest_hold);
  if (!drain(context, closure, resting ? kPatienceWhileResting : patience)) {
    if (resting) return false;
    // Launches may be longer than the planner knows, so the next attempt holds calls outright.
    if (longest_hold != Clock::duration()) {
      has_slowed_in_vain_ = true;
      return false;
    }
    log::debug("the GPU did not drain within ", patience / 1ms, " ms");
    resting_until_ = Clock::now() + (insists ? patience_ : patience) * (eager_ ? kEagerRestPerWait : kRestPerWait);
    patience_ = std::min(2 * patience_, kMostPatience);
    return false;
  }
  const Clock::time_point drained = Clock::now();
  driver::forget_all_work(context.drained);
  has_slowed_in_vain_ = false;
  work();
  const Clock::duration idle = Clock::now() - drained;
  context.stood_still = context.stood_still.load() + idle;
  log::debug("drained in ", (drained - start) / 1us, " us, then idle for ", idle / 1us, " us");
  return true;
}

bool ContextDrain::drain(registry::Context& context, const Gate::Closure& closure, Clock::duration patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  const auto pause = [deadline] {
    std::this_thread::sleep_for(20us);
    return Clock::now() < deadline;
  };
  do {
    const std::uint64_t overtakings = closure.overtakings();
    if (!closure.is_clear()) continue;
    if (!driver::record_all_work(context.handle, context.drained)) return false;
    CUresult status = CUDA_SUCCESS;
    do {
      status = api().cuEventQuery(context.drained);
    } while (status == CUDA_ERROR_NOT_READY && pause());
    if (status != CUDA_SUCCESS) return false;
    if (closure.lock(overtakings)) return true;
  } while (pause());
  return false;
}

}  // namespace elastic::launch
