#include "limits/account.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "support/log.h"

namespace elastic::limits {
namespace {

constexpr std::uint64_t kPageBytes = 2 << 20;
/// Allocations of up to half a page share pages.
constexpr std::uint64_t kPieceBytes = 512;

struct Accounts {
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<Account>> by_gpu;
};

Accounts& accounts() {
  static auto* const all = new Accounts;
  return *all;
}

std::unique_ptr<peers::JobAccount> open_job(const std::string& uuid, const Options& options) {
  if (!options.job.empty() && options.limits.are_any()) {
    auto shared = peers::JobAccount::open(options.status_dir, options.job, uuid);
    if (shared) return *std::move(shared);
    log::insist_once("job", concat("the limits hold for each process, and not for the job: ", shared.error().message));
  }
  return std::make_unique<peers::JobAccount>();
}

Line line_for(const std::string& uuid, const Options& options) {
  if (options.limits.compute == 1) return Line();
  // Containers that share the folder may have the same process ids.
  const std::uint64_t tenant =
      options.job.empty() ? peers::ticks_of(Clock::now()) : std::hash<std::string>()(options.job);
  return Line(Line::words_in(options.status_dir, uuid), tenant);
}

}  // namespace

Account::Account(std::string uuid, const Options& options)
    : uuid_(std::move(uuid)),
      limits_(options.limits),
      job_(open_job(uuid_, options)),
      allowance_(job_->rests(), line_for(uuid_, options)) {}

Account& Account::of(const std::string& uuid, const Options& options) {
  const std::lock_guard lock(accounts().mutex);
  std::unique_ptr<Account>& account = accounts().by_gpu[uuid];
  if (!account) account.reset(new Account(uuid, options));
  return *account;
}

std::vector<report::Usage> Account::usage_of_all() {
  const std::lock_guard lock(accounts().mutex);
  std::vector<report::Usage> all;
  for (const auto& [uuid, account] : accounts().by_gpu) {
    if (!account) continue;
    const double held = account->allowance_.held().count();
    if (account->most_bytes_ == 0 && account->gpu_seconds_ == 0 && held == 0) continue;
    report::Usage& usage =
        all.emplace_back(report::Usage{uuid, account->gpu_seconds_, held, account->bytes_, account->most_bytes_});
    if (account->limits_.compute < 1) usage.compute_limit = account->limits_.compute;
    if (account->limit_bytes_ != Limits::kNoBytes) usage.memory_limit_bytes = account->limit_bytes_;
  }
  return all;
}

std::uint64_t Account::bytes_left() {
  const std::uint64_t left = limit_bytes() - std::min(limit_bytes(), job_->taken_bytes());
  return left < kPageBytes ? std::min(left - left % kPieceBytes, kPageBytes / 2) : left - left % kPageBytes;
}

bool Charge::take(std::uint64_t bytes, std::uint64_t limit) {
  if (!account_->job_->take(bytes, limit)) return false;
  bytes_ += bytes;
  account_->bytes_ += bytes;
  return true;
}

void Charge::set(std::uint64_t bytes) {
  if (bytes > bytes_) take(bytes - bytes_, Limits::kNoBytes);
  if (bytes < bytes_) {
    account_->job_->give_back(bytes_ - bytes);
    account_->bytes_ -= std::exchange(bytes_, bytes) - bytes;
  }
  const std::uint64_t all = account_->bytes_;
  std::uint64_t most = account_->most_bytes_;
  while (bytes != 0 && most < all && !account_->most_bytes_.compare_exchange_weak(most, all)) {
  }
}

std::uint64_t in_pages(std::uint64_t bytes) {
  const std::uint64_t unit = bytes <= kPageBytes / 2 ? kPieceBytes : kPageBytes;
  return std::max(bytes, (bytes + unit - 1) / unit * unit);
}

}  // namespace elastic::limits
