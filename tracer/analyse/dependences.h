#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "emulate/instruction.h"

namespace elastic::tracer {

/// Schedules instructions as early as their true dependences allow, on several ideal machines at once.
class Dependences {
 public:
  /// The first four differ in their window. See predict::RegionFeatures for the others.
  enum Machine : std::uint8_t { of_32, of_64, of_128, of_256, cycles, misses, operations, loads, kMachines };
  using Times = std::array<std::uint32_t, kMachines>;

  /// An instruction's accesses.
  struct Traffic {
    Few<Address, 2> loaded;
    Few<Address, 2> stored;
    bool loads_shared = false;  ///< From memory that is not the thread's own.
    bool misses = false;
    bool is_scattered = false;
  };

  void add(const Instruction& instruction, const Traffic& traffic);
  /// Chains that begin from now on come after all earlier ones, as those of another thread or phase do.
  void end_chains();
  /// When the last instruction has ended.
  const Times& now() const { return retired_[(count_ - 1) % kLargestWindow]; }

 private:
  static constexpr std::size_t kLargestWindow = 256;

  struct Store {
    Address word = 0;
    Times ready{};
  };

  Store& store_at(Address address);

  std::array<Times, kNoRegister> registers_{};
  std::vector<Store> stores_ = std::vector<Store>(1 << 15);
  std::array<Times, kLargestWindow> retired_{};
  Times floor_{};
  std::size_t count_ = kLargestWindow;
};

}  // namespace elastic::tracer
