#include "limits/time_keeper.h"

#include <bit>
#include <optional>

#include "support/cuda_libraries.h"

namespace elastic::limits {
namespace {

bool is_in_library_of_collectives(const void* caller) {
  // A library launches from very few places.
  static constinit thread_local std::array<std::pair<const void*, bool>, 61> known{};
  auto& [place, is_collective] = known[reinterpret_cast<std::uintptr_t>(caller) % known.size()];
  if (std::exchange(place, caller) != caller) {
    const std::string library = library_at(caller);
    is_collective = library.starts_with("libnccl") || library.starts_with("libnvshmem");
  }
  return is_collective;
}

/// 1 for none. A thread that also feeds a stream with no cap is not held, since that one would rest too.
double cap_in_time(const registry::Stream& stream) {
  static constinit thread_local std::uint64_t last_uncapped = 0;
  static constinit thread_local Clock::time_point fed_at;
  if (!stream.context->watched) return 1;
  const double cap = stream.goals.cap_in_time;
  const Clock::time_point now = registry::coarse_now();
  if (cap == 1) {
    last_uncapped = stream.id;
    fed_at = now;
  }
  // This stream had no cap either, until its kernels were known.
  return last_uncapped != stream.id && now - fed_at < registry::kAloneAfter ? 1 : cap;
}

}  // namespace

struct TimeKeeper::OfStream {
  explicit OfStream(registry::Stream& capped)
      : stream(capped.weak_from_this()), allowance(rests), pacer(capped.context->handle, allowance, nullptr) {}

  std::weak_ptr<registry::Stream> stream;
  peers::Rests rests;
  Allowance allowance;
  Pacer pacer;
};

struct TimeKeeper::OfContext {
  std::shared_ptr<registry::Context> context;
  std::optional<Pacer> pacer;
  std::optional<Meter> meter;
  std::map<std::uint64_t, std::shared_ptr<OfStream>> capped;
};

/// A graph may hold any kernel that was captured.
Work TimeKeeper::work_of(const Submission& submission, const registry::Stream* stream) {
  const bool is_graph = submission.blocks == 0;
  const bool is_collective = !is_graph && is_in_library_of_collectives(submission.caller);
  if (is_collective) has_collectives_ = true;
  return {reinterpret_cast<std::uintptr_t>(submission.code) * 64 + std::bit_width(submission.blocks),
          is_graph || (stream != nullptr && stream->context->gpu.finds_wide(submission.blocks)),
          is_graph ? has_collectives_.load() : is_collective};
}

/// With the mutex held.
std::shared_ptr<TimeKeeper::OfContext> TimeKeeper::state_of(const std::shared_ptr<registry::Context>& context) {
  if (const auto found = contexts_.find(context->id); found != contexts_.end()) return found->second;
  std::erase_if(contexts_, [](const auto& each) { return !each.second->context->alive; });
  const auto added = std::make_shared<OfContext>();
  added->context = context;
  if (options_.keeps_accounts()) {
    Account& account = Account::of(context->gpu.uuid, options_);
    if (options_.limits.compute < 1) added->pacer.emplace(context->handle, account.allowance(), &account);
    if (!added->pacer) added->meter.emplace(context->handle, account);
  }
  return contexts_[context->id] = added;
}

void TimeKeeper::catch_up() {
  std::unique_lock lock(mutex_);
  const auto contexts = contexts_;
  lock.unlock();
  for (const auto& [id, state] : contexts) {
    if (!registry_.is_usable(*state->context)) continue;
    const driver::ContextScope scope(state->context->handle);
    if (scope && state->pacer) state->pacer->catch_up();
    if (scope && state->meter) state->meter->catch_up();
  }
}

void TimeKeeper::Launch::begin(TimeKeeper& keeper, const Submission& submission) {
  // A launch that is captured does not run.
  registry::Stream* known = keeper.registry_.look_up(submission.stream, nullptr).stream;
  const Options& options = keeper.options_;
  const double cap = known == nullptr ? 1 : cap_in_time(*known);
  if (cap < 1 || options.limits.compute < 1) work_ = keeper.work_of(submission, known);
  if (known == nullptr || (cap == 1 && !options.keeps_accounts())) return;
  handle_ = submission.stream;
  stream_ = known->id;
  {
    const std::lock_guard lock(keeper.mutex_);
    context_ = keeper.state_of(known->context);
    if (cap < 1 && !context_->capped.contains(stream_)) {
      std::erase_if(context_->capped, [](const auto& each) { return each.second->stream.expired(); });
      context_->capped.emplace(stream_, std::make_shared<OfStream>(*known));
    }
    if (cap < 1) capped_ = context_->capped[stream_];
  }
  if (capped_) capped_->pacer.before_launch(stream_, handle_, work_, cap);
  if (context_->pacer) context_->pacer->before_launch(stream_, handle_, work_, options.limits.compute);
  if (context_->meter) sample_ = context_->meter->before_launch(handle_);
}

void TimeKeeper::Launch::end() noexcept {
  try {
    if (context_->meter) context_->meter->after_launch(handle_, sample_);
    if (context_->pacer) context_->pacer->after_launch(stream_, handle_, work_);
    if (capped_) capped_->pacer.after_launch(stream_, handle_, work_);
  } catch (const std::exception&) {
    // The launch has been made, and counts with the next.
  }
}

}  // namespace elastic::limits
