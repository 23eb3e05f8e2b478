#pragma once

#include <cstdio>
#include <cstdlib>

/// Takes the status of a runtime or a driver call.
inline void check(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "CUDA error %d\n", status);
  std::exit(1);
}
