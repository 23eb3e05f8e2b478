#pragma once

#include <cuda.h>

#include <cstdint>
#include <exception>
#include <span>
#include <string_view>

#include "driver/own_thread.h"
#include "interpose/hook_list.h"
#include "runtime/client_end.h"
#include "runtime/runtime.h"

/// Defines the exported function for a row of the list. Its C++ name differs, because cuda.h renames many symbols.
#define ELASTIC_HOOK(symbol, parameters)                                                 \
  __attribute__((visibility("default"))) CUresult hook_##symbol parameters asm(#symbol); \
  CUresult hook_##symbol parameters

namespace elastic::interpose {

enum class Hook : std::uint16_t {
#define ELASTIC_ONE(symbol, ...) for_##symbol,
#define ELASTIC_BOTH(symbol, suffix, ...) for_##symbol, for_##symbol##suffix,
  ELASTIC_HOOKS(ELASTIC_ONE, ELASTIC_BOTH)
#undef ELASTIC_ONE
#undef ELASTIC_BOTH
};

struct HookInfo {
  const char* symbol;
  std::string_view name;  ///< As cuGetProcAddress knows it.
  int version;
  bool per_thread;
  void (*function)();
};

constexpr std::string_view name_without_suffixes(std::string_view symbol) { return symbol.substr(0, symbol.find('_')); }

/// In the order of Hook.
std::span<const HookInfo> all_hooks();

/// Null if no hook has this symbol.
const HookInfo* find_hook(const char* symbol);

/// Another library would have given the program this function in place of the driver's, so the hook hands on to it.
void hand_on_to(const HookInfo& hook, void* function);

/// The program has obtained this function with no hook. If it may queue work, no call is split from now on.
void note_unhooked(std::string_view name) noexcept;

/// No exception crosses a hook.
void warn_of(const std::exception& error) noexcept;

/// One call of a hook. Calling it hands the call on: to the next preloaded library that has the symbol, or to the
/// driver.
class Interception {
 public:
  explicit Interception(Hook hook) : hook_(hook), nested_(driver::is_inside()) { hold_if_ending(); }
  ~Interception() { hold_if_ending(); }

  template <class... Arguments>
  CUresult operator()(Arguments... arguments) const {
    return call(target(), arguments...);
  }

  /// Null if there is no driver.
  void* target() const;
  template <class... Arguments>
  static CUresult call(void* target, Arguments... arguments) {
    const auto function = reinterpret_cast<CUresult (*)(Arguments...)>(target);
    return function == nullptr ? CUDA_ERROR_NOT_INITIALIZED : function(arguments...);
  }

  /// Null unless the call is the program's own and the library is in use.
  runtime::Runtime* existing_runtime() const { return nested_ ? nullptr : runtime::Runtime::existing(); }

  /// Runs `work(runtime)` if the call is the program's own. No exception comes out. Only once the driver is
  /// initialised.
  template <class Work>
  void with_runtime(const Work& work) const {
    try {
      if (runtime::Runtime* runtime = nested_ ? nullptr : runtime::Runtime::get()) work(*runtime);
    } catch (const std::exception& error) {
      warn_of(error);
    }
  }

  /// Runs `work(latency)` if some context may have servers or batch work.
  template <class Work>
  void with_latency(const Work& work) const {
    if (runtime::Runtime* runtime = existing_runtime(); runtime != nullptr && runtime->latency().is_in_use())
      with_runtime([&](runtime::Runtime&) { work(runtime->latency()); });
  }

  /// Runs `call`, which queues work, past the gate and with the stream lock of a named stream.
  template <class Call>
  CUresult in_stream(CUstream stream, const Call& call) const {
    runtime::Runtime* runtime = existing_runtime();
    if (runtime == nullptr) return call();
    const launch::Gate::Passage passage(runtime->gate());
    const launch::StreamLocks::Hold hold(runtime->gate().stream_locks(), stream);
    return call();
  }

  /// Has `route(runtime, native)` make the call, or else makes it as it is. `route` may throw only before it has.
  template <class Route, class... Arguments>
  CUresult launch(const limits::Submission& submission, const Route& route, Arguments... arguments) const {
    const auto native = [&] { return (*this)(arguments...); };
    // Whatever can be launched comes from a load, which has made the runtime.
    try {
      if (runtime::Runtime* runtime = existing_runtime()) {
        const limits::TimeKeeper::Launch limited(runtime->time(), submission);
        return route(*runtime, launch::Native(native));
      }
    } catch (const std::exception& error) {
      warn_of(error);
    }
    return native();
  }

  /// The default stream under a name that means the same in every entry point.
  CUstream named(CUstream stream) const {
    if (stream != nullptr) return stream;
    return all_hooks()[static_cast<std::size_t>(hook_)].per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }

 private:
  void hold_if_ending() const {
    if (!nested_) runtime::client_end::hold_if_ending();
  }

  Hook hook_;
  bool nested_;
  driver::Inside inside_;
};

}  // namespace elastic::interpose
