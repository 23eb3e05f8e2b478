#pragma once

#include "emulate/team.h"

namespace elastic::tracer {

/// A library that runs OpenMP. A process can have several, as when Python's packages each bring one.
struct Runtime {
  /// The one that `caller` would reach by the function `name` without the tracer.
  static const Runtime& of(const char* name, const void* caller);

  void* find(const char* name) const;

  void* library = nullptr;
  int (*level)() = nullptr;
  int (*most_threads)() = nullptr;
  std::int32_t (*global_thread)(void*) = nullptr;  ///< Only in LLVM's.
  Answers answers;
};

}  // namespace elastic::tracer
