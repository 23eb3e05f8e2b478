#include "predict/sample.h"

#include <algorithm>
#include <numeric>

namespace elastic::predict {

Numbers::Numbers(const ByThread<std::uint64_t>& each) : for_all_(each[0]) {
  if (std::ranges::all_of(each, [this](std::uint64_t number) { return number == for_all_; })) return;
  each_ = std::make_shared<const ByThread<std::uint64_t>>(each);
  for (std::size_t thread = 0; thread < kSampledThreads && !differ_in_a_warp_; ++thread) {
    differ_in_a_warp_ = each[thread] != each[thread - thread % kLanes];
  }
}

double Visits::by_threads() const { return std::accumulate(threads.begin(), threads.end(), 0.0); }

double Visits::by_warps() const { return std::accumulate(warps.begin(), warps.end(), 0.0); }

void Visits::add(const Visits& other) {
  for (std::size_t thread = 0; thread < kSampledThreads; ++thread) threads[thread] += other.threads[thread];
  for (std::size_t warp = 0; warp < kSampledWarps; ++warp) warps[warp] += other.warps[warp];
}

void Visits::scale(double factor) {
  for (double& count : threads) count = std::min(count * factor, kMostCount);
  for (double& count : warps) count = std::min(count * factor, kMostCount);
}

void Visits::limit_warps(const ByWarp& most) {
  for (std::size_t warp = 0; warp < kSampledWarps; ++warp) warps[warp] = std::min(warps[warp], most[warp]);
}

}  // namespace elastic::predict
