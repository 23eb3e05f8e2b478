#pragma once

#include <array>
#include <cstdint>

namespace program {

/// The parameters of every kernel in kernels.cu.
struct Arguments {
  unsigned tag = 0;
  char small = 7;
  double wide = 1.5;
  std::uint64_t out = 0x1122334455667788;

  std::array<void*, 4> pointers() { return {&tag, &small, &wide, &out}; }
};

}  // namespace program
