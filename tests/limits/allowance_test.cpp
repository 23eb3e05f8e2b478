#include "limits/allowance.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <vector>

namespace elastic::limits {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point kStart{1h};

/// A process that launches again as soon as its last launch has ended, and it may.
struct Tenant {
  explicit Tenant(peers::Rests& rests, Line line = Line()) : allowance(rests, line) {}

  void launch(double share, Clock::duration length, Clock::duration pause = {}) {
    while (!gets_in(share)) {
    }
    run(length, pause);
  }

  /// If not, it sleeps until it may ask again.
  bool gets_in(double share) {
    const Clock::time_point asked_at = now;
    now = allowance.opens_at(share, asked_at);
    return now == asked_at;
  }

  void run(Clock::duration length, Clock::duration pause = {}) {
    busy.emplace_back(now, now + length);
    allowance.spend(length, now);
    now += length + pause;
  }

  double part_of_second_from(Clock::time_point from) const {
    Seconds sum{};
    for (const auto& [start, end] : busy)
      sum += std::max<Seconds>(0s, std::min(end, from + 1s) - std::max(start, from));
    return sum.count();
  }

  Allowance allowance;
  Clock::time_point now = kStart;
  std::vector<std::pair<Clock::time_point, Clock::time_point>> busy;
};

struct Job {
  explicit Job(int count) {
    for (int each = 0; each < count; ++each) processes.emplace_back(rests);
  }

  /// Every process launches once, and then all wait for the last. Their kernels overlap, and time counts only once.
  void step(double share, Clock::duration length) {
    std::vector<Tenant*> waiting;
    waiting.reserve(processes.size());
    for (Tenant& each : processes) waiting.push_back(&each);
    std::ranges::shuffle(waiting, chance);
    for (Clock::duration late{}; Tenant * each : waiting) each->now = now + (late += 10us);
    while (!waiting.empty()) {
      Tenant* next = *std::ranges::min_element(waiting, {}, &Tenant::now);
      if (!next->gets_in(share)) continue;
      next->allowance.spend(next->now + length - std::max(now, next->now), next->now);
      now = next->now + length;
      std::erase(waiting, next);
    }
  }

  peers::Rests rests;
  std::deque<Tenant> processes;
  std::minstd_rand chance;
  Clock::time_point now = kStart;
};

/// Tenants in one line, on a GPU that divides itself evenly among those with work. Each keeps five launches queued, and
/// pays for all the time in which it has any.
class Crowd {
 public:
  explicit Crowd(const std::vector<double>& shares, bool overlaps_freely = false) : overlaps_freely_(overlaps_freely) {
    for (const double share : shares) members_.emplace_back(share, Line(&line_, members_.size()));
  }

  /// The part of the GPU that each gets in that time.
  std::vector<double> run(Clock::duration time) {
    std::vector<double> parts(members_.size());
    for (const Clock::time_point end = now_ + time; now_ < end; now_ += kStep) {
      for (Member& each : members_) launch(each);
      const auto busy = std::ranges::count_if(members_, [](const Member& each) { return each.queued > 0s; });
      for (std::size_t index = 0; index < members_.size(); ++index) {
        Member& each = members_[index];
        if (each.queued <= 0s) continue;
        const Seconds done = Seconds(kStep) / (overlaps_freely_ ? 1 : busy);
        each.queued -= done;
        each.allowance.spend(kStep, each.launched_at);
        parts[index] += done / time;
      }
    }
    return parts;
  }

  void stop(std::size_t index) { members_[index].wakes_at = Clock::time_point::max(); }

 private:
  static constexpr auto kStep = 20us;
  static constexpr Seconds kLaunch = 500us;
  static constexpr auto kLateWaking = 100us;
  static constexpr auto kFirstLaunch = 300us;  ///< After a rest, on the host.

  struct Member {
    Member(double limit, Line line) : share(limit), allowance(rests, line) {}

    double share;
    peers::Rests rests;
    Allowance allowance;
    Seconds queued{};
    Clock::time_point launched_at;
    Clock::time_point wakes_at;
    bool is_cold = false;
  };

  void launch(Member& member) {
    if (now_ < member.wakes_at || member.queued > 4 * kLaunch) return;
    if (const Clock::time_point opens_at = member.allowance.opens_at(member.share, now_); opens_at != now_) {
      member.wakes_at = opens_at + kLateWaking;
      member.is_cold = true;
      return;
    }
    if (std::exchange(member.is_cold, false)) {
      member.wakes_at = now_ + kFirstLaunch;
      return;
    }
    member.queued += kLaunch;
    member.launched_at = now_;
    member.allowance.note_work(now_ + in_ticks(member.queued), now_);
  }

  const bool overlaps_freely_;
  Line::Words line_{};
  std::deque<Member> members_;
  Clock::time_point now_ = kStart;
};

TEST(Allowance, TenantsWhoseSharesFitTheGpuEachGetTheirs) {
  for (const std::vector<double>& shares :
       {std::vector(8, 0.125), std::vector(4, 0.2), {0.25, 0.75}, {0.5, 0.3, 0.1, 0.1}}) {
    Crowd crowd(shares);
    crowd.run(1s);
    const std::vector<double> parts = crowd.run(3s);
    for (std::size_t each = 0; each < shares.size(); ++each)
      EXPECT_NEAR(parts[each] / shares[each], 0.985, 0.05) << each << " of " << shares.size();
  }
}

TEST(Allowance, TheLineCostsNothingWhereKernelsCouldOverlap) {
  Crowd crowd({0.75, 0.75, 0.5}, true);
  crowd.run(1s);
  const std::vector<double> parts = crowd.run(2s);
  EXPECT_NEAR(parts[0], 0.75, 0.02);
  EXPECT_NEAR(parts[1], 0.75, 0.02);
  EXPECT_NEAR(parts[2], 0.5, 0.02);
}

TEST(Allowance, ATenantThatStopsInLineHoldsNobodyUp) {
  for (auto before = 1000ms; before < 1040ms; before += 3ms) {
    Crowd crowd({0.5, 0.25, 0.25});
    crowd.run(before);
    crowd.stop(1);
    EXPECT_NEAR(crowd.run(1s)[0], 0.5, 0.035) << before.count();
  }
}

TEST(Allowance, ABusyTenantHasItsShareOfAnySecond) {
  for (const double share : {0.05, 0.25, 0.5, 0.75}) {
    for (const Clock::duration length : {200us, 3000us, 40000us}) {
      peers::Rests rests;
      Tenant tenant(rests);
      while (tenant.now < kStart + 4s) tenant.launch(share, length, 10us);
      for (auto from = kStart; from < kStart + 3s; from += 97ms)
        EXPECT_NEAR(tenant.part_of_second_from(from), share, 0.04) << share << ' ' << length.count();
    }
  }
}

TEST(Allowance, ATenantBelowItsShareIsNeverHeld) {
  peers::Rests rests;
  Tenant tenant(rests);
  for (int each = 0; each < 1000; ++each) tenant.launch(0.25, 2ms, 7ms);
  EXPECT_EQ(tenant.now, kStart + 1000 * 9ms);
}

TEST(Allowance, IdleTimeIsNotSavedUp) {
  peers::Rests rests;
  Tenant tenant(rests);
  tenant.launch(0.25, 1ms, 1min);
  const Clock::time_point back = tenant.now;
  while (tenant.now < back + 1s) tenant.launch(0.25, 1ms);
  EXPECT_NEAR(tenant.part_of_second_from(back), 0.25, 0.03);
}

TEST(Allowance, ATenantThatWakesLateStillHasItsShare) {
  peers::Rests rests;
  Tenant tenant(rests);
  while (tenant.now < kStart + 2s) {
    if (tenant.gets_in(0.75)) {
      tenant.run(1ms);
    } else {
      tenant.now += 2ms;
    }
  }
  EXPECT_NEAR(tenant.part_of_second_from(kStart + 1s), 0.75, 0.02);
}

TEST(Allowance, TheProcessesOfAJobHaveItsShareTogetherAndNoneStarves) {
  for (const Clock::duration length : {200us, 3000us, 40000us}) {
    Job job(4);
    for (Clock::time_point gpu_free_at; gpu_free_at < kStart + 21s;) {
      Tenant& next = *std::ranges::min_element(job.processes, {}, &Tenant::now);
      if (!next.gets_in(0.6)) continue;
      next.now = std::max(next.now, gpu_free_at);
      next.run(length);
      gpu_free_at = next.now;
    }
    double all = 0;
    for (const Tenant& process : job.processes) {
      double own = 0;
      for (auto from = kStart; from < kStart + 20s; from += 1s) own += process.part_of_second_from(from) / 20;
      EXPECT_GT(own, 0.1) << length.count();
      all += own;
    }
    EXPECT_NEAR(all, 0.6, 0.01) << length.count();
  }
}

TEST(Allowance, RanksInLockstepLoseOnlyWhatTheLimitCosts) {
  for (const int ranks : {2, 4, 16}) {
    for (const double share : {0.25, 0.5, 0.75}) {
      for (const Clock::duration length : {4ms, 8ms, 10ms, 40ms}) {
        Job job(ranks);
        for (int each = 0; each < 500; ++each) job.step(share, length);
        EXPECT_NEAR(Seconds(500 * length) / (job.now - kStart), share, 0.03) << ranks << ' ' << length.count();
      }
    }
  }
}

TEST(Allowance, NoRestIsEndless) {
  peers::Rests rests;
  Tenant tenant(rests);
  tenant.launch(0.01, 1h);
  const Clock::time_point ended = tenant.now;
  tenant.launch(0.01, 0s);
  EXPECT_EQ(tenant.now - ended, Allowance::kLongestRest);
}

TEST(Allowance, DamagedWordsCostOneRestAtMost) {
  for (int damaged = 0; damaged < 256; ++damaged) {
    const auto word = [damaged](int bit) { return (damaged & bit) == 0 ? 0 : ~std::uint64_t{0}; };
    peers::Rests rests{word(1), word(2), word(4), word(8), word(16)};
    Line::Words line{word(32), word(64), word(128)};
    Tenant tenant(rests, Line(&line, 1));
    const Clock::time_point recovered = kStart + in_ticks(Allowance::kLongestRest);
    while (tenant.now < recovered + 1s) tenant.launch(0.25, 1ms);
    // A damaged lag is believed, up to the longest.
    EXPECT_NEAR(tenant.part_of_second_from(recovered), 0.25, word(8) == 0 ? 0.02 : 0.03) << damaged;
  }
}

}  // namespace
}  // namespace elastic::limits
