#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/interpreter/random.h"

namespace elastic::property {

using interpreter::Random;

/// The threads that are sure to agree on a value, or to reach a statement together.
enum class Spread : std::uint8_t { block, warp, thread };

struct Features {
  std::uint32_t architecture = 0;
  bool reuses_registers = false;  ///< As people do, and compilers do not.
  bool recursion = false;
  bool barriers = false;
  bool shared_memory = false;  ///< A word of `tile` for each thread.
  bool warp_operations = false;
  Spread widest_return = Spread::thread;
};

struct Callee {
  std::string name;
  Spread control = Spread::thread;  ///< Who must call it together.
  bool takes_registers = false;     ///< Rather than `.param` variables.
};

std::string write_kernel_body(Random& random, const Features& features, const std::vector<Callee>& callees);
std::string write_callee(Random& random, const Features& features, const std::vector<Callee>& callees,
                         const Callee& callee);

}  // namespace elastic::property
