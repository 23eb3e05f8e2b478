#pragma once

#include <cstdint>

#include "launch/mechanisms/order.h"

namespace elastic::launch {

/// How much of the GPU the program wants a launch to take. The API has checked it.
struct Size {
  double share = 0;  ///< Of each SM; 0 for all of it.
  std::uint32_t workers = 0;
  std::uint32_t first_sm = 0;
  std::uint32_t sms = 0;  ///< 0 for all of them.

  bool is_given() const { return share != 0 || workers != 0 || sms != 0; }
  bool fits(const driver::Gpu& gpu) const { return std::uint64_t{first_sm} + sms <= gpu.sms; }
};

/// With the whole GPU's table. It is rewritten however small its grid is.
Order order_of(Size size, const Call& call, const Conditions& conditions, registry::Kernel& kernel);

/// A part of the GPU must get past other streams' waiting blocks, unless one of them outranks its own.
bool is_urgent(const Order& order, const registry::Stream& stream);

/// Gives the order a table that holds its share for good. False if none is left.
bool find_table(Order& order);

}  // namespace elastic::launch
