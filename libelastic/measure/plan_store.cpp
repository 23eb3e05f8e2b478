#include "measure/plan_store.h"

#include <utility>

namespace elastic::measure {
namespace {

constexpr std::size_t kMostInMemory = 1024;

// One search may have met a busy machine, and nothing would ever challenge its verdict.
constexpr std::uint32_t kSearchesToStayNative = 2;

}  // namespace

PlanStore::PlanStore(const Options& options)
    : is_frozen_(options.plans == Plans::frozen),
      uses_files_(options.plans != Plans::fresh && options.cache_bytes != 0 && !options.cache_dir.empty()),
      folder_(options.cache_dir),
      thread_("elastic-plans", [this] { return step(); }) {}

PlanStore::Answer PlanStore::recall(const Question& question) {
  const std::lock_guard lock(mutex_);
  const auto found = known_.find(question.key);
  if (found == known_.end()) {
    return {.is_pending = uses_files_ &&
                          (wanted_.contains(question.key) || (thread_.wake() && wanted_.insert(question.key).second))};
  }
  const std::optional<plan::StoredPlan>& record = found->second;
  if (!record || (!is_frozen_ && plan::is_native(record->plan()) && record->searches < kSearchesToStayNative))
    return {};
  return {.record = record->in_order_of(question.record)};
}

void PlanStore::remember(plan::StoredPlan record) {
  const std::string key = PlanFolder::key_of(record);
  const std::lock_guard lock(mutex_);
  record.searches = 1;
  if (const auto found = known_.find(key); found != known_.end() && found->second) {
    const plan::StoredPlan& last = *found->second;
    const bool agrees = plan::is_native(last.plan()) == plan::is_native(record.plan());
    // The full search that may follow is to count as the second in a row.
    if (agrees && plan::is_native(record.plan()) && record.is_provisional && !last.is_provisional) return;
    if (agrees && last.is_provisional == record.is_provisional)
      record.searches += std::min(last.searches, kSearchesToStayNative);
  }
  if (uses_files_ && thread_.wake()) unwritten_.push_back(record);
  keep(key, std::move(record));
}

void PlanStore::keep(const std::string& key, std::optional<plan::StoredPlan> record) {
  if (known_.size() == kMostInMemory && !known_.contains(key)) known_.erase(known_.begin());
  known_[key] = std::move(record);
}

void PlanStore::stop() {
  if (thread_.stop()) write_unwritten();
}

driver::OwnThread::Duration PlanStore::step() {
  write_unwritten();
  std::unique_lock lock(mutex_);
  while (!wanted_.empty()) {
    const std::string key = *wanted_.begin();
    lock.unlock();
    std::optional<plan::StoredPlan> record = folder_.read(key);
    lock.lock();
    if (!known_.contains(key)) keep(key, std::move(record));
    wanted_.erase(key);
  }
  return driver::OwnThread::kUntilWoken;
}

void PlanStore::write_unwritten() {
  std::unique_lock lock(mutex_);
  const std::vector<plan::StoredPlan> records = std::exchange(unwritten_, {});
  lock.unlock();
  for (const plan::StoredPlan& record : records) folder_.write(record);
}

}  // namespace elastic::measure
