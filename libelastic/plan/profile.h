#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "plan/tuning.h"
#include "support/mode.h"
#include "support/rules.h"

namespace elastic::plan {

/// Threads, registers, bytes of shared memory and block slots, all of one SM.
using Resources = std::array<std::uint32_t, 4>;

/// What the GPU's counters show a kernel to saturate: the slots in which an SM issues instructions, or the memory.
enum class Bottleneck : std::uint8_t { unknown, issue, memory };

/// What one mechanism can do for one tenant. Without one, its mechanism is native.
struct Offer {
  Mode mechanism = Mode::native;
  bool has_second_form = false;
  std::uint32_t resized_occupancy = 0;  ///< 0 if the blocks cannot be resized.
};

/// What is known of a tenant. A step is one repetition of its launches.
struct Profile {
  std::uint32_t occupancy = 1;  ///< Blocks that fill an SM. This group of fields is of its longest-running kernel.
  Resources block{};            ///< What one block takes.
  Resources queued{};           ///< The most that its running launch, or one of its next, would take.
  std::uint64_t blocks = 0;     ///< Of its grid; 0 if unknown.
  Duration launch{};            ///< What one takes alone; 0 if unknown.
  double intensity = 0;         ///< Instructions for each byte, by its PTX; 0 if unknown.
  Bottleneck bottleneck = Bottleneck::unknown;
  bool is_long = false;  ///< Its launches are so long that they must be able to grow.

  std::array<Offer, kModes.size() - 1> offers{};  ///< In any order; the search starts with the first that suits.
  Goals goals;

  std::uint32_t serial = 0;    ///< Of the survey that made it; 0 while there is none.
  bool is_complete = false;    ///< A survey gives early results, by which a plan may be recalled.
  std::uint32_t prepared = 0;  ///< The serial of the last preparation that has ended, and has made the offers.
  std::uint32_t launches_per_step = 1;
  Duration step{};                 ///< What one takes alone.
  Duration mean_launch{1};         ///< The same.
  std::array<char, 32> kernels{};  ///< A digest, the same from run to run.
  bool has_long_kernels = false;   ///< That are worth rewriting.
  bool has_long_blocks = false;    ///< For which a latency tenant would wait noticeably.
  bool is_in_the_way = false;      ///< A kernel takes most SMs for long enough to be worth a partition.
  bool is_partly_elastic = false;  ///< Much of its time goes to kernels that stay native, as a model's does.
  bool has_graphs = false;
  bool has_large_clusters = false;  ///< Its context has launched clusters of more than two blocks.
  bool lacks_records = false;       ///< That CUPTI may be asked for.
  bool lacks_times = false;  ///< It was surveyed beside another process, so its times may be wrong many times over.

  /// An empty offer if there is none.
  Offer offer_of(Divides what) const {
    const auto* found = std::ranges::find(offers, what, [](const Offer& each) { return divided_by(each.mechanism); });
    return found == offers.end() ? Offer() : *found;
  }
  void withdraw(Divides what) {
    std::ranges::replace(offers, what, Offer(), [](const Offer& each) { return divided_by(each.mechanism); });
  }
  Offer elastic_offer() const { return offer_of(divides(Divides::seats) ? Divides::seats : Divides::time); }
  bool divides(Divides what) const { return offer_of(what).mechanism != Mode::native; }

  bool can_be_elastic() const { return elastic_offer().mechanism != Mode::native; }
  bool can_be_confined() const { return divides(Divides::sms); }
  bool can_make_room() const { return can_be_elastic() || can_be_confined(); }
  bool has_offers() const { return can_make_room() || divides(Divides::priority); }
  bool is_brief() const { return can_be_elastic() && launch.count() > 0 && launch < kBriefLaunch; }
  bool is_capped() const { return can_be_elastic() && goals.cap < 1; }
  /// How long a block of its longest-running kernel takes on a full GPU; 0 if unknown.
  Duration block_time(std::uint32_t sms) const {
    return blocks == 0 ? Duration() : launch / std::ceil(static_cast<double>(blocks) / occupancy / sms);
  }
  std::uint32_t occupancy_when(bool resized) const {
    return resized && elastic_offer().resized_occupancy != 0 ? elastic_offer().resized_occupancy : occupancy;
  }
};

}  // namespace elastic::plan
