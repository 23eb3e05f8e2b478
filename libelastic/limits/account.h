#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "limits/allowance.h"
#include "limits/busy_points.h"
#include "peers/job_account.h"
#include "report/report.h"
#include "support/options.h"

namespace elastic::limits {

/// This process's use of one GPU, within its job's. There is one for each GPU, and it is never destroyed.
class Account {
 public:
  /// NVML may ask before CUDA is in use.
  static Account& of(const std::string& uuid, const Options& options);
  static std::vector<report::Usage> usage_of_all();

  /// A limit may be a part of the GPU's memory. NVML counts more of that than CUDA, whose word is final.
  void set_capacity(std::uint64_t bytes) { limit_bytes_ = limits_.memory_bytes_of(bytes); }
  void suppose_capacity(std::uint64_t bytes) {
    std::uint64_t unknown = Limits::kNoBytes;
    limit_bytes_.compare_exchange_strong(unknown, limits_.memory_bytes_of(bytes));
  }
  std::uint64_t limit_bytes() const { return limit_bytes_; }
  /// To the job. One allocation can have them all.
  std::uint64_t bytes_left();

  Allowance& allowance() { return allowance_; }
  BusyPoints busy_points() { return BusyPoints(job_->busy_words()); }
  void add_time(Seconds time) { gpu_seconds_ += time.count(); }

 private:
  friend class Charge;

  Account(std::string uuid, const Options& options);

  const std::string uuid_;
  const Limits limits_;
  const std::unique_ptr<peers::JobAccount> job_;
  Allowance allowance_;
  std::atomic<std::uint64_t> limit_bytes_{Limits::kNoBytes};
  std::atomic<std::uint64_t> bytes_{0};
  std::atomic<std::uint64_t> most_bytes_{0};
  std::atomic<double> gpu_seconds_{0};
};

/// Memory that counts against an account while this lives.
class Charge {
 public:
  explicit Charge(Account& account) : account_(&account) {}
  Charge(Charge&& other) noexcept : account_(other.account_), bytes_(std::exchange(other.bytes_, 0)) {}
  Charge& operator=(Charge&&) = delete;
  ~Charge() { set(0); }

  /// Fails if that would pass the limit.
  bool raise_to(std::uint64_t bytes) { return bytes <= bytes_ || take(bytes - bytes_, account_->limit_bytes_); }
  /// To what the driver has already taken, or has given back.
  void set(std::uint64_t bytes);
  std::uint64_t bytes() const { return bytes_; }
  bool is_past_limit() const { return account_->job_->taken_bytes() > account_->limit_bytes_; }

 private:
  bool take(std::uint64_t bytes, std::uint64_t limit);

  Account* account_;
  std::uint64_t bytes_ = 0;
};

/// What the driver takes for an allocation of that size.
std::uint64_t in_pages(std::uint64_t bytes);

}  // namespace elastic::limits
