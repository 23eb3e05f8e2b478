#include "analyse/sampler.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "analyse/thread_runner.h"

namespace elastic::tracer {
namespace {

// In instructions.
constexpr double kShortPhase = 16'000;  ///< Long beside a thread's start, and a chain of it is no longer than a launch.
constexpr double kLongestStart = 1e6;
constexpr double kLongestThread = 150e6;
constexpr double kOfOtherThreads = 8e6;  ///< No more threads begin after so many.
constexpr double kOfNeighbours = 60'000;

constexpr double kWorkOverStart = 16;
constexpr std::uint64_t kGrowthOfTeam = 4;
/// A thread's number times its chunk must fit the program's integers.
constexpr std::uint64_t kLargestTeam = 1 << 26;
constexpr std::uint64_t kLargestTeamOfUnknownLoop = 1 << 12;
/// A prime below LoopFinder::kLeastTeam.
constexpr std::uint64_t kProbingThread = 251;
/// Where in the team neighbours are sampled, in an order that is spread evenly wherever it ends.
constexpr std::array kPlaces = {0.0, 1.0, 0.5, 0.25, 0.75, 0.125, 0.875, 0.375, 0.625};

/// So that LoopFinder can tell it from the program's own numbers.
std::uint64_t uncommon_at_most(std::uint64_t number) {
  for (std::uint64_t factor = 2; number > LoopFinder::kLeastTeam && factor * factor <= number; ++factor) {
    if (number % factor != 0) continue;
    --number;
    factor = 1;
  }
  return number;
}

class Sampler {
 public:
  Sampler(const Subject& subject, const Mappings& mappings)
      : subject_(subject), runner_(subject, mappings), profile_(mappings, runner_.machine()), team_(subject.threads) {}

  Sample take() {
    if (subject_.pretence != Pretence::none) choose_team();
    follow_threads();
    return summary();
  }

 private:
  /// The threads of a team that may be run.
  std::uint64_t allowed_of(std::uint64_t team) const {
    return subject_.pretence == Pretence::any_thread ? team : std::min<std::uint64_t>(team, subject_.threads);
  }

  ThreadRun run(std::uint64_t thread, std::uint64_t team, double of_phase, Profile* profile = nullptr) {
    const double of_all = subject_.is_hurried ? kLongestStart : kLongestThread;
    ThreadRun run = runner_.run(std::min(thread, allowed_of(team) - 1), team, of_phase, of_all, profile);
    divides_work_ |= run.member.divides_work;
    if (run.loop.parts > loop_.parts) loop_ = run.loop;
    return run;
  }

  void choose_team() {
    for (const double limit : {kShortPhase, kLongestStart}) {
      if (loop_.parts == 0) run(kProbingThread, LoopFinder::kLeastTeam, limit);
    }
    if (!divides_work_) return;
    if (loop_.parts != 0 && loop_.parts < kLargestTeam && subject_.pretence == Pretence::any_thread) {
      // A thread with no iterations shows what each pays only to start and end. The team's size is no clue here.
      const ThreadRun idle = runner_.run(loop_.parts, 8 * loop_.parts, kLongestStart, kLongestStart);
      if (!idle.is_cut) idle_ = idle;
    }
    if (loop_.parts >= 2 && loop_.parts < kLargestTeam && subject_.pretence == Pretence::first_threads) {
      // None of the first threads is idle, but one part and two show the atomics that a thread has besides.
      const auto atomics = [&](std::uint64_t team) {
        return runner_.run(0, team, kLongestStart, kLongestStart).atomics;
      };
      idle_.atomics = std::max(0.0, 2 * atomics(loop_.parts) - atomics(loop_.parts / 2));
    }
    const double short_phase = std::max(kShortPhase, kWorkOverStart * idle_.instructions / idle_.phases());
    while (run(team_ / 2, team_, short_phase).is_cut) {
      const std::uint64_t parts = loop_.parts != 0 ? loop_.parts : kLargestTeamOfUnknownLoop;
      // Each thread gets as many parts, but for a small remainder.
      const std::uint64_t each = std::max(parts / (team_ * kGrowthOfTeam), (parts - 1) / kLargestTeam + 1);
      const std::uint64_t larger = uncommon_at_most(parts / each);
      if (larger <= team_) break;
      team_ = larger;
    }
  }

  void follow_threads() {
    const std::uint64_t allowed = allowed_of(team_);
    double spent = 0;
    std::uint64_t neighbours = 2;
    for (const double place : kPlaces) {
      const auto first =
          static_cast<std::uint64_t>(place * static_cast<double>(allowed - std::min(neighbours, allowed)));
      for (std::uint64_t thread = first; thread < std::min(first + neighbours, allowed); ++thread) {
        if (runs_.contains(thread)) continue;
        profile_.begin_thread(runs_.contains(thread - 1));
        const ThreadRun& done = runs_[thread] = run(thread, team_, kLongestThread, &profile_);
        profile_.end_thread();
        spent += done.instructions;
        if (done.is_cut || (spent > kLongestThread / 4) || (spent > kOfOtherThreads && runs_.contains(allowed - 1)))
          return;
        if (thread == 1)
          neighbours = static_cast<std::uint64_t>(std::max(2.0, kOfNeighbours / (done.instructions + kShortPhase / 8)));
      }
    }
  }

  /// The iterations of its loop that a thread gets, or 1.
  double share_of(const ThreadRun& run) const {
    const auto [first, end] = run.member.part_of(std::max(loop_.parts, team_));
    return static_cast<double>(end - first);
  }

  /// Of the real team. The first thread may also do what only one does, so it stands for no other.
  double total_of(double ThreadRun::*count) const {
    const ThreadRun& first = runs_.at(0);
    double sum = 0;
    double shares = 0;
    for (const auto& [thread, run] : runs_) {
      if (thread == 0 && runs_.size() > 1) continue;
      sum += std::max(0.0, run.*count - idle_.*count);
      shares += share_of(run);
    }
    // All that one thread does in a region with no loop may be the tasks of all.
    const double others = first.member.tasks != 0 && runs_.size() == 1
                              ? 0
                              : static_cast<double>(std::max(loop_.parts, team_)) - share_of(first);
    return first.*count + (subject_.threads - 1) * idle_.*count + others * sum / shares;
  }

  double imbalance() const {
    double sum = 0;
    double squares = 0;
    for (const auto& [thread, run] : runs_) {
      sum += run.instructions / share_of(run);
      squares += std::pow(run.instructions / share_of(run), 2);
    }
    return sum > 0 ? std::sqrt(std::max(0.0, runs_.size() * squares / (sum * sum) - 1)) : 0;
  }

  Sample summary() const {
    const ThreadRun& last = runs_.rbegin()->second;
    Sample sample;
    sample.is_cut = std::ranges::any_of(runs_, [](const auto& each) { return each.second.is_cut; });
    sample.depth_grows = profile_.depth_grows();
    predict::RegionFeatures& features = sample.features;
    features = profile_.features(total_of(&ThreadRun::instructions), static_cast<double>(team_),
                                 last.member.number + 1 == team_ && !sample.is_cut);
    const std::uint64_t tasks = runs_.at(0).member.tasks;
    features.parallel_iterations = static_cast<double>(loop_.parts != 0 ? loop_.iterations : std::max(tasks, team_));
    features.imbalance = imbalance();
    features.phases = last.phases();
    features.atomics = total_of(&ThreadRun::atomics);
    if (last.member.locks != 0) features.colliding_part = 1;
    return sample;
  }

  const Subject& subject_;
  ThreadRunner runner_;
  Profile profile_;
  bool divides_work_ = false;
  LoopSize loop_;
  ThreadRun idle_;
  std::uint64_t team_;
  std::map<std::uint64_t, ThreadRun> runs_;
};

}  // namespace

Sample sample_of(const Subject& subject, const Mappings& mappings) {
  Sampler sampler(subject, mappings);
  try {
    return sampler.take();
  } catch (const Failure& failure) {
    Sample sample{failure.fault};
    std::snprintf(sample.detail.data(), sample.detail.size(), "%s (%s)", failure.instruction->name,
                  failure.instruction->extension);
    return sample;
  }
}

}  // namespace elastic::tracer
