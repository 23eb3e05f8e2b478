#include "schedule/steadiness.h"

#include <algorithm>
#include <cmath>

namespace elastic::schedule {
namespace {

constexpr measure::GpuTime kCheckEvery = std::chrono::milliseconds(100);
constexpr std::size_t kMarksPerCheck = 12;
constexpr double kUnusualChange = 0.15;
constexpr int kUnusualWindows = 2;

bool is_alike(double a, double b) { return std::abs(a - b) <= kUnusualChange * std::max(a, b); }

}  // namespace

void Steadiness::count_launch(bool is_known) {
  ++launches_;
  if (!is_known) ++unknown_launches_;
}

bool Steadiness::is_long_enough(const measure::Reading& reading) {
  return reading.length >= kCheckEvery && reading.fewest_marks >= kMarksPerCheck;
}

bool Steadiness::delays_guests(const measure::Reading& reading) const {
  return reading.waits > 0 && reading.wait > longest_wait_;
}

bool Steadiness::has_changed(const measure::Reading& reading) {
  if (usual_.empty()) usual_ = reading.progress;
  const bool unusual = !std::ranges::equal(usual_, reading.progress, is_alike) || 4 * unknown_launches_ > launches_ ||
                       delays_guests(reading);
  unusual_windows_ = unusual ? unusual_windows_ + 1 : 0;
  return unusual_windows_ >= kUnusualWindows;
}

}  // namespace elastic::schedule
