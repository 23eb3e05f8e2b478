#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/share_table.h"
#include "support/mode.h"

namespace elastic::plan {

/// How long a stream's slices run, beside the `slice_us` option. For a loop, how much work a ticket may hold.
enum Slices : std::uint8_t { kUsualSlices, kShortSlices, kLongSlices };

/// A partition's SMs.
struct SmRange {
  std::uint16_t first = 0;
  std::uint16_t count = 0;
  /// It is cut from groups of SMs that can run large clusters, as can the SMs that it leaves. Otherwise it is spread
  /// over the GPU, and gets more of the memory's bandwidth.
  bool keeps_clusters = false;

  bool operator==(const SmRange&) const = default;
};

/// How one tenant's launches run: a mechanism, a share and a variant. It fits one atomic word.
struct alignas(8) Assignment {
  device::Share share;
  Mode mechanism = Mode::native;
  bool exact : 1 = false;        ///< Launch only the workers that the share seats, as long as few launches are queued.
  bool second_form : 1 = false;  ///< Use a kernel's other register variant, or a partition that keeps clusters.
  bool urgent : 1 = false;       ///< Launch at high priority, to get past a native kernel's waiting blocks.
  bool resized : 1 = false;      ///< Use a kernel's form with resized blocks.
  bool leaves_room : 1 = false;  ///< It was made with the latency tenants in mind.
  bool grows : 1 = false;        ///< Though confined, long launches loop, so that helpers can join them.
  std::uint8_t slices : 2 = kUsualSlices;  ///< g++ 12 cannot initialise a bit field of an enumeration.

  bool operator==(const Assignment&) const = default;
  bool is_native() const { return mechanism == Mode::native; }
  /// Whether its share is a number of blocks, to which only rewritten kernels can be held.
  bool is_elastic() const { return divided_by(mechanism) == Divides::seats || divided_by(mechanism) == Divides::time; }
  bool is_confined() const { return divided_by(mechanism) == Divides::sms; }
  SmRange range() const { return {share.first_sm, share.sms, second_form}; }
  /// Whether launches that are already queued follow a change of the share.
  bool reaches_queued() const { return divided_by(mechanism) == Divides::seats && !exact; }
  bool has_long_tickets() const { return divided_by(mechanism) == Divides::seats && slices == kLongSlices; }
  bool needs_shallow_queue() const { return (is_elastic() || is_confined()) && !reaches_queued(); }

  /// Whether a launch queued under this assignment runs as `wanted` says, once the share table says so too.
  bool serves(const Assignment& wanted) const;
};
static_assert(sizeof(Assignment) == 8);

/// An assignment for each tenant.
using Plan = std::vector<Assignment>;

bool is_native(const Plan& plan);
/// Those of its confined tenants.
std::vector<SmRange> partitions_of(const Plan& plan);

/// For the log.
std::string describe(const Plan& plan);

}  // namespace elastic::plan
