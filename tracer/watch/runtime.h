#pragma once

#include <string_view>

#include "emulate/team.h"

namespace elastic::tracer {

/// A library that runs OpenMP. A process can have several, as when Python's packages each bring one.
struct Runtime {
  /// The one that `caller` would reach by the function `name` without the tracer. It asks the loader only for the first
  /// call from an object, since a region's workers may run while the thread that began it holds the loader's lock.
  static const Runtime& of(std::string_view name, const void* caller);

  /// One of those that the tracer hooks.
  template <class Result = void, class... Arguments>
  Result call(std::string_view name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(hooked.at(name))(arguments...);
  }

  std::unordered_map<std::string_view, void*> hooked;
  int (*level)() = nullptr;
  int (*most_threads)() = nullptr;
  std::int32_t (*global_thread)(void*) = nullptr;  ///< Only in LLVM's.
  Answers answers;
};

}  // namespace elastic::tracer
