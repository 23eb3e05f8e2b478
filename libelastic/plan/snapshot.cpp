#include "plan/snapshot.h"

#include <algorithm>
#include <cmath>

namespace elastic::plan {
namespace {

/// False for a value that is no number.
bool is_within(double value, double least, double most) { return least <= value && value <= most; }

bool is_mode(Mode mode) { return static_cast<std::size_t>(mode) < kModes.size(); }

bool is_sound(const Offer& offer) {
  return is_mode(offer.mechanism) && offer.resized_occupancy <= device::kMaxBlocksPerSm;
}

}  // namespace

bool is_time(Duration time) { return std::abs(time.count()) <= 1e16; }

bool is_sound(const Assignment& assignment, std::uint32_t sms) {
  const device::Share share = assignment.share;
  return assignment.is_native() ||
         (is_mode(assignment.mechanism) && assignment.slices <= kLongSlices && share.sms != 0 &&
          std::uint32_t{share.first_sm} + share.sms <= sms && is_within(share.of_each, 1, device::kWholeSm));
}

bool is_sound(const Status& status) {
  const Profile& profile = status.profile;
  return is_within(status.process_weight, kLeastWeight, kMostWeight) &&
         is_within(profile.occupancy, 1, device::kMaxBlocksPerSm) &&
         std::ranges::all_of(profile.offers, [](const Offer& offer) { return is_sound(offer); }) &&
         is_within(profile.goals.weight, kLeastWeight, kMostWeight) && is_within(profile.goals.cap, 0.01, 1) &&
         profile.launches_per_step != 0 && is_time(profile.step) && (profile.serial == 0 || profile.step.count() > 0) &&
         is_time(profile.launch) && is_time(profile.mean_launch) && profile.mean_launch.count() > 0 &&
         profile.intensity >= 0;
}

bool is_sound(const Step& step) {
  return is_time(step.end) && is_time(step.work) && step.work.count() >= 0 && is_time(step.wait);
}

}  // namespace elastic::plan
