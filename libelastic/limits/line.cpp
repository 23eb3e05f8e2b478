#include "limits/line.h"

#include <algorithm>
#include <utility>

#include "support/files.h"
#include "support/log.h"
#include "support/text.h"

namespace elastic::limits {
namespace {

using peers::ticks_of;

/// Between the launches of one turn. A thread that has slept is slow to make its first.
constexpr std::chrono::milliseconds kLongestGap{1};
/// The GPU idles for half of this between two turns.
constexpr std::chrono::microseconds kLookWhileFirst{100};

}  // namespace

Line::Words* Line::words_in(const std::string& folder, const std::string& gpu_uuid) {
  const Result<std::string> own = open_private_folder(folder);
  const Result<void*> memory =
      own ? peers::map_file(concat(*own, '/', gpu_uuid, ".line1"), sizeof(Words)) : own.error();
  if (!memory) log::info("this process does not take turns with other limited ones: ", memory.error().message);
  return memory ? static_cast<Words*>(*memory) : nullptr;
}

Line::Moment Line::ask(Moment deadline, Moment now) {
  if (words_ == nullptr) return now;
  if (now < deadline) {
    const std::uint64_t first = words_->first_deadline;
    const bool is_first = first <= ticks_of(now) || ticks_of(deadline) <= first;
    // A store that is lost is made again at the next look.
    if (is_first) words_->first_deadline = deadline_ = ticks_of(deadline);
    std::uint64_t busy_until = words_->busy_until;
    const bool is_free = busy_until <= ticks_of(now) || words_->worker == tenant_;
    if (!is_first || !is_free || !words_->busy_until.compare_exchange_strong(busy_until, ticks_of(now + kLongestGap)))
      return std::min(now + (is_first ? kLookWhileFirst : kLongestGap), deadline);
  }
  note_work(now, now);
  withdraw();
  return now;
}

void Line::note_work(Moment until, Moment now) {
  if (words_ == nullptr) return;
  work_ends_ = until;
  words_->worker = tenant_;
  words_->busy_until = ticks_of(std::max(until, now + kLongestGap));
}

void Line::leave() {
  if (words_ == nullptr) return;
  if (words_->worker == tenant_) words_->busy_until = ticks_of(work_ends_);
  withdraw();
}

void Line::withdraw() {
  if (std::uint64_t own = std::exchange(deadline_, 0); own != 0) words_->first_deadline.compare_exchange_strong(own, 0);
}

}  // namespace elastic::limits
