#include "tests/support/fake_driver/speed.h"

#include <algorithm>
#include <array>
#include <utility>

namespace fake {
namespace {

using namespace std::chrono_literals;
using elastic::device::seats_for;

// Half of an SM's seats nearly saturate the one resource that a kernel needs.
constexpr double kSpeedPerPartOfSm = 1.8;
// Kernels that need the same resource get in each other's way.
constexpr double kSpeedAmongRivals = 0.8;

double speed_without_rivals(const Load& load) {
  // Half of the SMs nearly saturate the memory.
  if (load.sms.count < kSms)
    return std::min(1.0, part_held_by(load) * (load.behaviour == Behaviour::bandwidth ? kSpeedPerPartOfSm : 1));
  if (load.shares == nullptr) return 1;
  double speed = 0;
  for (std::uint32_t sm = 0; sm < kSms; ++sm) {
    speed += std::min(1.0, kSpeedPerPartOfSm * seats_for(load.shares->share[sm], load.occupancy) / load.occupancy);
  }
  return std::clamp(speed / kSms, part_held_by(load), kSpeedPerPartOfSm * part_held_by(load));
}

/// A request slows nobody. It gets past a native launch when a block ends, and past a loop only where seats are free.
double speed_of_request(const std::vector<const Load*>& others) {
  constexpr double kBehindNative = 0.05;
  constexpr double kBehindFullLoop = 0.001;
  double free = 1;
  for (const Load* other : others) {
    if (other->shares == nullptr && part_held_by(*other) > 0) return kBehindNative;
    free -= part_held_by(*other);
  }
  return std::max(free, kBehindFullLoop);
}

}  // namespace

Load load_of(std::string_view kernel, std::uint64_t logical_blocks) {
  const Time by_blocks = 50ns * static_cast<double>(logical_blocks);
  const std::array<std::pair<std::string_view, Load>, 7> by_prefix = {{
      {"arithmetic", {Behaviour::arithmetic, by_blocks}},
      {"bandwidth", {Behaviour::bandwidth, by_blocks}},
      {"batch", {Behaviour::arithmetic, 10 * by_blocks}},
      {"request", {Behaviour::request, 20us}},
      {"lasts", {Behaviour::lasts, 10min}},
      {"waits", {Behaviour::waits}},
      {"signals", {Behaviour::signals, 5us}},
  }};
  for (const auto& [prefix, load] : by_prefix) {
    if (kernel.starts_with(prefix)) return load;
  }
  return {Behaviour::brief, 5us};
}

double part_held_by(const Load& load) {
  if (load.sms.count < kSms) return static_cast<double>(load.sms.count) / kSms;
  if (load.shares == nullptr) return load.physical_blocks < kSms ? 0 : 1;
  std::uint64_t seats = 0;
  for (std::uint32_t sm = 0; sm < kSms; ++sm) seats += seats_for(load.shares->share[sm], load.occupancy);
  return static_cast<double>(std::clamp<std::uint64_t>(seats, 1, load.physical_blocks)) / (kSms * load.occupancy);
}

std::vector<double> speeds_of(const std::vector<const Load*>& loads) {
  std::vector<const Load*> running;
  double held = 0;
  for (const Load* load : loads) {
    if (load->behaviour == Behaviour::request) continue;
    held += part_held_by(*load);
    if (!running.empty() && held > 1.001) break;
    running.push_back(load);
  }
  std::vector<double> speeds;
  for (const Load* load : loads) {
    const bool has_rival = load->shares != nullptr && load->sms.count == kSms &&
                           std::ranges::count(running, load->behaviour, &Load::behaviour) > 1;
    if (load->behaviour == Behaviour::request) {
      speeds.push_back(speed_of_request(running));
    } else if (std::ranges::count(running, load) == 0) {
      speeds.push_back(0);
    } else {
      speeds.push_back(has_rival ? kSpeedAmongRivals * part_held_by(*load) : speed_without_rivals(*load));
    }
  }
  return speeds;
}

}  // namespace fake
