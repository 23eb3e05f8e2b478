#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/share_table.h"

namespace elastic::plan {

/// How one stream's launches run. It fits one atomic word.
struct alignas(8) Allotment {
  device::Share share;
  bool elastic : 1 = false;
  bool exact : 1 = false;        ///< Launch only the workers that the share seats, as long as few launches are queued.
  bool second_form : 1 = false;  ///< Use a kernel's other register variant.
  bool urgent : 1 = false;       ///< Launch at high priority, to get past a native kernel's waiting blocks.

  bool operator==(const Allotment&) const = default;

  /// Whether a launch queued under this allotment runs as `wanted` says, once the share table says so too.
  bool serves(const Allotment& wanted) const;
};

/// An allotment for each tenant.
using Plan = std::vector<Allotment>;

/// A stream that competes, as its longest-running kernel describes it.
struct Tenant {
  std::uint32_t occupancy = 1;  ///< Blocks that fill an SM.
  bool can_be_elastic = false;
  bool has_second_form = false;
  bool is_brief = false;  ///< Its launches are so short that retiring a surplus of workers would show.
};

struct Contest {
  std::vector<Tenant> tenants;
  std::uint32_t sms = 0;
};

Plan native_plan(const Contest& contest);
bool is_native(const Plan& plan);

/// For the log.
std::string describe(const Plan& plan);

}  // namespace elastic::plan
