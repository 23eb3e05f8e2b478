#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "device/share_table.h"
#include "support/rules.h"

namespace elastic::plan {

/// Partitions begin and end at multiples of this many SMs, and a context has at most so many.
inline constexpr std::uint32_t kPartitionStep = 2;
inline constexpr std::size_t kMostPartitions = 12;

/// How long a stream's slices run, beside the `slice_us` option.
enum class Slices : std::uint8_t { none, usual, shorter, longer };

/// How one stream's launches run. It fits one atomic word.
struct alignas(8) Assignment {
  device::Share share;
  bool elastic : 1 = false;
  bool exact : 1 = false;        ///< Launch only the workers that the share seats, as long as few launches are queued.
  bool second_form : 1 = false;  ///< Use a kernel's other register variant.
  bool urgent : 1 = false;       ///< Launch at high priority, to get past a native kernel's waiting blocks.
  bool resized : 1 = false;      ///< Use a kernel's form with resized blocks.
  bool leaves_room : 1 = false;  ///< It was made with the streams of higher priority in mind.
  bool confined : 1 = false;     ///< Run in a partition of the share's SMs. If also elastic, long launches loop there.
  Slices slices = Slices::none;

  bool operator==(const Assignment&) const = default;
  bool is_native() const { return !elastic && !confined; }

  /// Whether a launch is sized when it is queued, so that the assignment holds only in a shallow queue.
  bool needs_shallow_queue() const { return exact || confined || slices != Slices::none; }

  /// Whether a launch queued under this assignment runs as `wanted` says, once the share table says so too.
  bool serves(const Assignment& wanted) const;
};

/// An assignment for each tenant.
using Plan = std::vector<Assignment>;

/// Threads, registers, bytes of shared memory and block slots, all of one SM.
using Resources = std::array<std::uint32_t, 4>;

/// What the GPU's counters show a kernel to saturate: the slots in which an SM issues instructions, or the memory.
enum class Bottleneck : std::uint8_t { unknown, issue, memory };

/// Below this, retiring a surplus of workers shows.
inline constexpr std::chrono::microseconds kBriefLaunch{300};

/// A stream that competes, as its longest-running kernel describes it.
struct Tenant {
  std::uint32_t occupancy = 1;  ///< Blocks that fill an SM.
  bool can_be_elastic = false;
  bool has_second_form = false;
  bool is_sliced = false;
  std::uint32_t resized_occupancy = 0;  ///< 0 if its blocks cannot be resized.
  Terms terms;
  Resources block{};         ///< What one block takes.
  Resources queued{};        ///< The most that its running launch, or one of its next, would take.
  std::uint64_t blocks = 0;  ///< Of its grid; 0 if unknown.
  bool is_long = false;      ///< Its launches are so long that they must be able to grow.
  bool can_be_confined = false;
  Bottleneck bottleneck = Bottleneck::unknown;
  std::chrono::duration<double, std::micro> launch{};  ///< What one takes alone; 0 if unknown.
  double intensity = 0;                                ///< Instructions for each byte, by its PTX; 0 if unknown.

  bool is_brief() const { return can_be_elastic && launch.count() > 0 && launch < kBriefLaunch; }
  bool can_make_room() const { return can_be_elastic || can_be_confined; }
  bool is_capped() const { return can_be_elastic && terms.cap < 1; }
  std::uint32_t occupancy_when(bool resized) const {
    return resized && resized_occupancy != 0 ? resized_occupancy : occupancy;
  }
};

struct Contest {
  std::vector<Tenant> tenants;
  std::uint32_t sms = 0;
  Resources sm{};
  bool has_guests = false;  ///< Streams of higher priority are in use. They are no tenants, and need room.
  bool is_quick = false;    ///< A few trials are to give a provisional plan, where they can.
  Plan incumbent;           ///< If not empty, the provisional plan that is in force.
};

Plan native_plan(const Contest& contest);
bool is_native(const Plan& plan);
/// The shares of its confined tenants.
std::vector<device::Share> partitions_of(const Plan& plan);

/// The least share of an SM that has this many seats.
std::uint16_t share_for(std::uint32_t seats, std::uint32_t occupancy);

/// The part of the GPU's seats that an assignment holds, unless it is native.
double part_held(const Contest& contest, std::size_t tenant, const Assignment& assignment);

/// Cuts every assignment down to its tenant's cap, but leaves it a seat.
Plan within_caps(const Contest& contest, Plan plan);

/// For the log.
std::string describe(const Plan& plan);

}  // namespace elastic::plan
