#pragma once

#include "launch/load/builder.h"
#include "registry/kernel.h"

namespace elastic::launch {

struct Loaded {
  registry::Forms forms;
  bool cubin_was_refused = false;  ///< Another compiler may do better.
  Error problem;                   ///< If there is no form.
};

/// Loads a build into the current context, which has a workspace. Only behind the gate.
Loaded load(const Build& build);

}  // namespace elastic::launch
