#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "registry/clock.h"
#include "support/per_thread.h"
#include "support/rules.h"

namespace elastic::registry {

/// The NVTX ranges that a thread is inside.
class Ranges {
 public:
  struct Open {
    const void* domain = nullptr;
    std::string name;
    Clock::time_point start;
  };

  static Ranges& current() { return PerThread<Ranges>::get(); }

  /// The rules whose range this thread is inside.
  static std::uint64_t matching(std::span<const Rule> rules) {
    Ranges* own = PerThread<Ranges>::existing();
    return own == nullptr ? 0 : own->match(rules);
  }

  /// These return the range's depth, or -1 if there is none. `popped` is left alone for one that was too deep to keep.
  int push(const void* domain, std::string name);
  int pop(const void* domain, Open& popped);

 private:
  // A program that never pops must not grow.
  static constexpr std::size_t kDeepest = 64;

  std::uint64_t match(std::span<const Rule> rules);

  std::vector<Open> open_;
  std::size_t too_deep_ = 0;
  std::uint64_t matching_ = 0;
  bool has_changed_ = false;
};

}  // namespace elastic::registry
