#include "launch/load/preparer.h"

#include <algorithm>
#include <set>
#include <utility>

#include "driver/api.h"
#include "launch/load/load.h"
#include "launch/workspace/workspace.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using namespace std::chrono_literals;
using registry::Clock;
using ContextPointer = std::shared_ptr<registry::Context>;

// A launch from a constructor under dlopen holds a lock that the compiler needs, so even this wait must end.
constexpr auto kLongestWait = 60s;
constexpr auto kRetryAfterCapture = 20ms;

bool is_gone(const Build& build) {
  const registry::Kernel& kernel = *build.request.kernel;
  return !kernel.context->alive || !kernel.module->loaded;
}

std::size_t bytes_of(const Build& build) {
  std::size_t bytes = 0;
  for (const prepare::CompiledKernel& form : build.forms) bytes += form.cubin.bytes.size();
  return bytes;
}

void finish(const Build& build, registry::Forms forms) { build.request.kernel->publish(std::move(forms)); }

}  // namespace

Preparer::Preparer(const Options& options, int driver_version, registry::Registry& registry, ContextDrain& drain)
    : registry_(registry),
      drain_(drain),
      builder_(options, driver_version),
      is_interposed_(options.loading.is_interposed),
      thread_("elastic-prepare", [this] { return step(); }) {}

void Preparer::request(Request request) {
  if (request.kernel->requested.load()) return;
  const std::lock_guard lock(mutex_);
  if (request.kernel->requested.exchange(true)) return;
  requests_.push_back(std::move(request));
  count_request();
}

void Preparer::count_request() {
  ++requests_made_;
  if (!thread_.wake()) stopped_ = true;
}

void Preparer::request_new_round(const ContextPointer& context) {
  const std::lock_guard lock(mutex_);
  if (chores_.try_emplace(context).second) thread_.wake();
}

bool Preparer::request_vetting() {
  if (registry_.waiting_work().unvetted_kernels == 0) return true;
  const std::lock_guard lock(mutex_);
  if (!std::exchange(wants_vetting_, true)) count_request();
  return false;
}

Preparer::Readiness Preparer::request_partitions(const ContextPointer& context, std::span<const plan::SmRange> ranges,
                                                 bool may_close) {
  if (!context->is_primary || registry_.waiting_work().may_wait() || context->lacks_partitions) return Readiness::never;
  const bool is_vetted = request_vetting();
  Partitions* partitions = context->is_furnished ? &context->workspace->partitions() : nullptr;
  if (ranges.empty() || (partitions != nullptr && partitions->has_all(ranges)))
    return is_vetted ? Readiness::ready : Readiness::pending;
  if (!may_close || (partitions != nullptr && !partitions->has_room_for(ranges))) return Readiness::pending;
  const std::lock_guard lock(mutex_);
  if (std::vector<plan::SmRange>& wanted = chores_[context]; !std::ranges::equal(wanted, ranges)) {
    wanted.assign(ranges.begin(), ranges.end());
    count_request();
  }
  return Readiness::pending;
}

void Preparer::withdraw_partitions(const ContextPointer& context) {
  const std::lock_guard lock(mutex_);
  if (const auto chore = chores_.find(context); chore != chores_.end() && !chore->second.empty()) chores_.erase(chore);
}

void Preparer::wait() {
  std::unique_lock lock(mutex_);
  const std::uint64_t made = requests_made_;
  if (!tried_.wait_for(lock, kLongestWait, [&] { return stopped_ || requests_tried_ >= made; })) requests_tried_ = made;
}

bool Preparer::insist() {
  ++insisting_;
  {
    const std::lock_guard lock(mutex_);
    count_request();
  }
  wait();
  --insisting_;
  const std::lock_guard lock(mutex_);
  return !stopped_;
}

void Preparer::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    tried_.notify_all();
  }
  builder_.cancel();
  thread_.stop();
}

std::optional<Request> Preparer::next_request() {
  const std::lock_guard lock(mutex_);
  if (requests_.empty()) requests_taken_ = requests_made_;
  if (stopped_ || requests_.empty()) return std::nullopt;
  Request request = std::move(requests_.front());
  requests_.pop_front();
  return request;
}

void Preparer::vet_requested() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(wants_vetting_, false)) return;
  lock.unlock();
  for (const std::shared_ptr<registry::Kernel>& kernel : registry_.unvetted_kernels()) {
    if (builder_.is_cancelled()) return;
    builder_.vet(*kernel);
  }
}

Preparer::Duration Preparer::step() {
  // Everything is built first, so that one closing of the gate serves it all.
  while (const std::optional<Request> request = next_request()) {
    accept(builder_.build(*request));
    vet_requested();
  }
  for (const Build& build : std::exchange(refused_, {})) {
    Build again = builder_.build(build.request, build.forms.front().cubin.compiler + 1);
    if (again.forms.empty()) {
      again.failure = Reason::load_failed;
      log::warn_once("load",
                     concat(build.request.kernel->name(), " runs native: the driver refused its rewritten form"));
    }
    accept(std::move(again));
  }

  std::set<ContextPointer> contexts;
  for (const Build& build : unloaded_) contexts.insert(build.request.kernel->context);
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return driver::OwnThread::kUntilWoken;
    for (const auto& [context, partitions] : chores_) contexts.insert(context);
  }
  vet_requested();
  // Without hooks, captures and resets are unseen, so the context is touched only while the program waits for that.
  const bool may_load = is_interposed_ || insisting_ != 0;
  for (const ContextPointer& context : contexts) {
    if (may_load) load_into(context);
  }
  if (!refused_.empty()) return {};

  const std::lock_guard lock(mutex_);
  requests_tried_ = std::max(requests_tried_, requests_taken_);
  tried_.notify_all();
  if (!is_interposed_ || (unloaded_.empty() && chores_.empty())) return driver::OwnThread::kUntilWoken;
  return std::max<Duration>(kRetryAfterCapture, drain_.resting_until() - Clock::now());
}

void Preparer::accept(Build build) {
  if (build.forms.empty()) {
    finish(build, {build.eligibility, build.failure, build.problem});
  } else {
    unloaded_.push_back(std::move(build));
  }
}

void Preparer::load_into(const ContextPointer& context) {
  const std::lock_guard lifetimes(registry_.lifetimes());
  std::erase_if(unloaded_, is_gone);
  const auto load_one = [&](Build& build) {
    Loaded loaded = load(build);
    if (loaded.forms.all.empty() && loaded.cubin_was_refused) return refused_.push_back(std::move(build));
    if (loaded.forms.all.empty()) loaded.forms.problem = loaded.problem.message;
    if (loaded.forms.all.empty() && !build.request.is_answered)
      log::warn_once("load", concat(build.request.kernel->name(), " runs native: ", loaded.problem.message));
    finish(build, std::move(loaded.forms));
  };
  const auto load_all = [&] {
    for (CUmodule orphan : registry_.take_orphans(*context)) driver::api().cuModuleUnload(orphan);
    const bool is_furnished = furnish(context);
    for (Build& build : std::exchange(unloaded_, {})) {
      if (build.request.kernel->context != context) {
        unloaded_.push_back(std::move(build));
      } else if (is_furnished && context->spare_memory.take(bytes_of(build))) {
        load_one(build);
      } else {
        finish(build, {build.eligibility, Reason::no_memory});
      }
    }
  };
  // It takes longer than loading does, and needs no idle GPU.
  if (registry_.waiting_work().nothing_waits() && registry_.is_usable(*context)) {
    if (const driver::ContextScope scope(context->handle); scope) allocate(context);
  }
  if (drain_.run(*context, load_all, insisting_ != 0) || context->alive) return;
  allocated_.erase(context);
  const std::lock_guard lock(mutex_);
  chores_.erase(context);
}

void Preparer::allocate(const ContextPointer& context) {
  if (context->workspace || allocated_.contains(context)) return;
  std::shared_ptr<Workspace>& allocated = allocated_[context];
  if (!context->spare_memory.take(registry::SpareMemory::kWorkspaceBytes)) {
    log::info("kernels run native: the program has left too little device memory");
  } else if (auto workspace = Workspace::create(context->gpu)) {
    allocated = *workspace;
  } else {
    log::warn_once("load", concat("kernels run native: ", workspace.error().message));
  }
}

/// Behind the gate. Returns whether the context has a workspace.
bool Preparer::furnish(const ContextPointer& context) {
  std::unique_lock lock(mutex_);
  const auto chore = chores_.extract(context);
  lock.unlock();
  allocate(context);
  if (context->workspace) {
    context->workspace->start_new_round();
  } else if (const std::shared_ptr<Workspace> workspace = allocated_.extract(context).mapped();
             workspace && driver::api().cuStreamSynchronize(workspace->control_stream()) == CUDA_SUCCESS) {
    context->workspace = workspace;
    context->is_furnished = true;
  }
  if (chore && !chore.mapped().empty() &&
      (!context->workspace ||
       !context->workspace->partitions().provide(chore.mapped(), context->gpu.device, context->spare_memory))) {
    context->lacks_partitions = true;
  }
  return context->is_furnished;
}

}  // namespace elastic::launch
