#pragma once

// A toy model of throughput. It gives a planner something to find, and says nothing about any real GPU.

#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

#include "device/share_table.h"

namespace fake {

using Time = std::chrono::duration<double, std::micro>;

inline constexpr std::uint32_t kSms = 32;

enum class Behaviour : std::uint8_t { brief, arithmetic, bandwidth, request, lasts, waits, signals };

struct SmRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// What is left of one launch.
struct Load {
  Behaviour behaviour = Behaviour::brief;
  Time left{};  ///< With the whole GPU.
  std::uint64_t physical_blocks = 0;
  const elastic::device::ShareTable* shares = nullptr;  ///< Of a loop launch.
  std::uint32_t occupancy = 1;
  SmRange sms{0, kSms};
};

/// A kernel behaves as the start of its name says.
Load load_of(std::string_view kernel, std::uint64_t logical_blocks);

/// The part of the GPU's seats that it holds.
double part_held_by(const Load& load);

/// Takes launches in the order of their turns. Gives their speeds: 1 for alone, and 0 for those that do not fit.
std::vector<double> speeds_of(const std::vector<const Load*>& loads);

}  // namespace fake
