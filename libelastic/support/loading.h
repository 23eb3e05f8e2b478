#pragma once

namespace elastic {

/// How the library came into the process.
struct Loading {
  bool is_interposed = true;  ///< It comes before libc and the driver, so its hooks see the program's calls.
  bool is_preloaded = true;   ///< The user wants every stream scheduled.
  bool is_linked = false;     ///< The program may make explicit requests, whatever the policy.
};

Loading find_loading();

}  // namespace elastic
