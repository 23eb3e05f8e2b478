#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "predict/estimate.h"
#include "predict/launch.h"
#include "ptx/syntax.h"

namespace elastic::predict {

/// Chooses the sampled threads, and says what they find in special registers and in the kernel's parameters.
class LaunchValues {
 public:
  /// Both must outlive it. No extent of the launch may be 0.
  LaunchValues(const ptx::Function& kernel, const Launch& launch);

  /// One visit by each sampled thread that exists: a block's last warp may be short.
  const Visits& start() const { return start_; }
  Estimate special(std::string_view name) const;
  /// Counted through the whole launch.
  Estimate thread_number() const { return {Certainty::assumed, thread_numbers_}; }
  /// An argument that was not given is taken to be the number of threads, as a length often is.
  Estimate argument(std::string_view parameter, std::int64_t offset, std::uint32_t bytes) const;

 private:
  const Launch& launch_;
  Visits start_;
  Numbers thread_numbers_;
  std::unordered_map<std::string_view, Numbers> specials_;
  std::unordered_map<std::string_view, std::size_t> places_;
};

/// For Estimate::array.
std::uint64_t array_named(std::string_view name, std::int64_t offset = 0);

}  // namespace elastic::predict
