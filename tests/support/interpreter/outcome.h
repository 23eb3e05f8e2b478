#pragma once

#include <cstdint>
#include <string>

namespace elastic::interpreter {

enum class Ending : std::uint8_t {
  finished,
  deadlock,
  step_limit,
  bad_access,      ///< Out of bounds, misaligned, or in the wrong space.
  unknown,         ///< An instruction, name or callee that is not modelled.
  undefined,       ///< The code does what PTX leaves undefined, or traps.
  invalid_launch,  ///< The driver would refuse it.
};

/// How a run ended. Inside the interpreter, a bad ending is thrown.
struct Outcome {
  Ending ending = Ending::finished;
  std::string message;

  explicit operator bool() const { return ending == Ending::finished; }
};

}  // namespace elastic::interpreter
