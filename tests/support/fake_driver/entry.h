#pragma once

// How a driver function is defined. Its body runs under the driver's one lock and fails by `require`.
//
//   FAKE_CALL(cuDeviceGetCount, 2000, (int* count), (count)) { *count = 2; }
//
// That exports the symbol, and lists it for cuGetProcAddress from the given CUDA version on. Parameters at the end
// that the body has no use for may be left out.

#include <cuda.h>

#include <functional>
#include <string>

namespace fake {

struct Failure {
  CUresult status;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Failure{otherwise};
}

struct Entry {
  Entry(const char* exported, int since, bool is_per_thread, void* address);

  std::string symbol;
  std::string name;  ///< Without suffixes, as cuGetProcAddress knows it.
  int version;
  bool per_thread;
  void* function;
};

/// Takes the lock, records the call, and runs the body unless an error is to be injected.
CUresult enter(const Entry& entry, const std::function<void()>& body);

/// Whether the call in progress came through a form for per-thread default streams.
bool is_per_thread_call();

/// Gives the lock up until another thread has made a call.
void wait_for_another_call();

}  // namespace fake

#define FAKE_EXPORT(function, symbol, version, per_thread, body, parameters, arguments)  \
  __attribute__((visibility("default"))) CUresult function parameters asm(symbol);       \
  static const auto* const entry_of_##function =                                         \
      new ::fake::Entry(symbol, version, per_thread, reinterpret_cast<void*>(function)); \
  CUresult function parameters {                                                         \
    return ::fake::enter(*entry_of_##function, [&] { body arguments; });                 \
  }

// Symbols are pasted and quoted at once: passed on as they are, they would be renamed by cuda.h.
#define FAKE_CALL(symbol, version, parameters, arguments)                                   \
  static void body_##symbol parameters;                                                     \
  FAKE_EXPORT(call_##symbol, #symbol, version, false, body_##symbol, parameters, arguments) \
  static void body_##symbol parameters

/// Also defines the form for per-thread default streams.
#define FAKE_STREAM_CALL(symbol, version, parameters, arguments)                                          \
  static void body_##symbol parameters;                                                                   \
  FAKE_EXPORT(call_##symbol, #symbol, version, false, body_##symbol, parameters, arguments)               \
  FAKE_EXPORT(call_##symbol##_ptsz, #symbol "_ptsz", version, true, body_##symbol, parameters, arguments) \
  static void body_##symbol parameters
