#include "limits/time_keeper.h"

#include <optional>

namespace elastic::limits {

struct TimeKeeper::OfStream {
  explicit OfStream(registry::Stream& capped)
      : stream(capped.weak_from_this()), allowance(next_turn), pacer(capped.context->handle, allowance, nullptr) {}

  std::weak_ptr<registry::Stream> stream;
  peers::Word next_turn{0};
  Allowance allowance;
  Pacer pacer;
};

struct TimeKeeper::OfContext {
  std::shared_ptr<registry::Context> context;
  std::optional<Pacer> pacer;
  std::optional<Meter> meter;
  std::map<std::uint64_t, std::shared_ptr<OfStream>> capped;
};

void TimeKeeper::Launch::begin(TimeKeeper& keeper, CUstream stream) {
  // A launch that is captured does not run.
  registry::Stream* known = keeper.registry_.look_up(stream, nullptr).stream;
  if (known == nullptr) return;
  const Options& options = keeper.options_;
  const double cap = known->context->watched ? known->goals.cap_in_time.load() : 1;
  if (cap == 1 && !options.keeps_accounts()) return;
  handle_ = stream;
  stream_ = known->id;
  {
    const std::lock_guard lock(keeper.mutex_);
    if (!keeper.contexts_.contains(known->context->id)) {
      std::erase_if(keeper.contexts_, [](const auto& each) { return !each.second->context->alive; });
      const auto added = std::make_shared<OfContext>();
      added->context = known->context;
      if (options.keeps_accounts()) {
        Account& account = Account::of(known->context->gpu.uuid, options);
        if (options.limits.compute < 1) added->pacer.emplace(known->context->handle, account.allowance(), &account);
        if (!added->pacer) added->meter.emplace(known->context->handle, account);
      }
      keeper.contexts_[known->context->id] = added;
    }
    context_ = keeper.contexts_[known->context->id];
    if (cap < 1 && !context_->capped.contains(stream_)) {
      std::erase_if(context_->capped, [](const auto& each) { return each.second->stream.expired(); });
      context_->capped.emplace(stream_, std::make_shared<OfStream>(*known));
    }
    if (cap < 1) capped_ = context_->capped[stream_];
  }
  if (capped_) capped_->pacer.before_launch(stream_, handle_, cap);
  if (context_->pacer) context_->pacer->before_launch(stream_, handle_, options.limits.compute);
  if (context_->meter) sample_ = context_->meter->before_launch(handle_);
}

void TimeKeeper::Launch::end() noexcept {
  try {
    if (context_->meter) context_->meter->after_launch(handle_, sample_);
    if (context_->pacer) context_->pacer->after_launch(stream_, handle_);
    if (capped_) capped_->pacer.after_launch(stream_, handle_);
  } catch (const std::exception&) {
    // The launch has been made, and counts with the next.
  }
}

}  // namespace elastic::limits
