#pragma once

#include <bitset>
#include <cstdint>
#include <limits>
#include <map>

#include "predict/counts.h"
#include "predict/estimate.h"
#include "ptx/instruction_table.h"

namespace elastic::predict {

/// A load, store or atomic of the sampled threads.
struct Access {
  ptx::Role role = ptx::Role::load;
  ptx::Space space = ptx::Space::global;
  Estimate address;
  std::uint64_t offset = 0;
  std::uint32_t bytes = 0;  ///< For each thread.
};

void count_access(const Access& access, const Visits& visits, Counts& counts);

/// The distinct bytes of global memory that a launch touches: of each array, no more than its addresses span.
class Footprint {
 public:
  void add(const Access& access, const Visits& visits);
  /// `scale` is the launch's warps for each sampled one. What is both read and written counts twice.
  double bytes(double scale) const;
  /// The same, but with the gaps in each array whose ends are known.
  double transfer_bytes(double scale) const;
  /// The arrays that are read, plus those that are written.
  double copies() const { return static_cast<double>(ranges_.size()); }

 private:
  struct Ends {
    std::uint64_t first = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t last = 0;

    void include(std::uint64_t address, std::uint32_t bytes);
    double distance() const { return last > first ? static_cast<double>(last - first) : 0; }
  };

  struct Range {
    Ends touched;
    Ends computed;                     ///< By all sampled threads, also those that a branch kept from the access.
    std::bitset<kSampledWarps> warps;  ///< That touched it.
    double bytes = 0;
    double spread = 0;  ///< Of the addresses that depend on data, which the ends leave out.
    bool is_assumed = false;

    double span() const;
    double distinct_bytes(double scale) const;
  };

  std::map<std::pair<std::uint64_t, bool>, Range> ranges_;  ///< By array, and by whether it is written.
};

}  // namespace elastic::predict
