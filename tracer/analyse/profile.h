#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analyse/branches.h"
#include "analyse/dependences.h"
#include "analyse/footprint.h"
#include "analyse/reuse.h"
#include "emulate/machine.h"
#include "predict/region_features.h"

namespace elastic::tracer {

/// What the profile remembers of an instruction at one address.
struct Site {
  struct Operand {
    Address last = 0;
    std::array<std::int64_t, 2> last_strides{};
    std::array<Footprint::Reach*, 2> reaches{};  ///< Of its reads and its writes.
  };

  Address address = 0;
  Instruction instruction;
  bool is_mathematics = false;
  std::uint64_t executions = 0;
  std::array<Operand, 2> operands;
};

/// Watches sampled threads. It counts every instruction, but schedules only the first of each thread, as that costs
/// several times more.
class Profile {
 public:
  Profile(const Mappings& mappings, const Machine& machine);

  void begin_thread(bool follows_neighbour);
  /// Before the instruction runs.
  void add(Site& site);
  /// After it, for a conditional branch.
  void add_outcome(const Site& site, bool is_taken);
  void end_phase() { dependences_.end_chains(); }
  void end_thread();

  /// Whether another thread would still be watched in full.
  bool wants_more() const;
  /// The longest chain was still growing when its thread was no longer watched in full.
  bool depth_grows() const { return depth_grows_; }
  /// Of a team that runs so many instructions. Those that need more than this to know are left out.
  predict::RegionFeatures features(double instructions, double team, bool has_both_ends) const;

 private:
  /// Parts of a whole, up to each of some limits.
  template <std::size_t kLimits>
  struct Histogram {
    std::array<std::uint64_t, kLimits> limits;
    std::array<double, kLimits> counts{};

    void add(std::uint64_t number) {
      for (std::size_t each = 0; each < kLimits; ++each) counts[each] += number <= limits[each] ? 1 : 0;
    }
  };
  /// Of the operations and loads in a thread's longest chain.
  using Depths = std::array<double, 2>;

  bool is_in_detail() const;
  void add_access(const MemoryOperand& operand, Site::Operand& state, Address address, Dependences::Traffic& traffic);
  void add_in_detail(const MemoryOperand& operand, Site::Operand& state, Address address,
                     Dependences::Traffic& traffic);
  Depths depths() const;
  void add_mix(predict::RegionFeatures& features) const;

  const Machine& machine_;
  std::vector<const Site*> sites_;
  Footprint footprint_;
  Footprint::Coverage coverage_;
  std::array<double, 2> bytes_{};
  double instructions_ = 0;

  // Of this thread.
  bool follows_neighbour_ = false;
  bool is_scheduled_ = false;
  std::uint64_t own_instructions_ = 0;
  Depths first_depths_{};
  Depths halfway_depths_{};

  // Of the instructions that are watched in full.
  std::uint64_t detailed_ = 0;
  Dependences dependences_;
  BranchPredictor predictor_;
  ReuseDistances reuse_;
  Depths summed_depths_{};
  double scheduled_threads_ = 0;
  bool depth_grows_ = false;
  double branches_ = 0;
  double foretold_ = 0;
  double accesses_ = 0;
  Address last_address_ = 0;
  Histogram<4> local_strides_{{0, 8, 64, 4096}};
  Histogram<4> global_strides_{{0, 8, 64, 4096}};
  Histogram<3> reuses_{{1 << 10, 32 << 10, 1 << 20}};
  double sequential_ = 0;
  double strided_ = 0;
  std::array<double, 2> scattered_{};
  std::unordered_map<const Footprint::Reach*, double> scattered_by_reach_;
  std::array<Address, 32> last_atomics_{};
  std::uint64_t atomics_ = 0;
  double collisions_ = 0;
};

}  // namespace elastic::tracer
