#pragma once

#include <cuda.h>

#include "image/jit.h"

namespace elastic::interpose {

/// The options that a program gives to the driver's JIT.
struct DriverOptions {
  unsigned count = 0;
  const CUjit_option* names = nullptr;
  void* const* values = nullptr;

  image::JitOptions for_assembler() const;
};

}  // namespace elastic::interpose
