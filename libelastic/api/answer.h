#pragma once

#include <cuda.h>
#include <elastic/elastic.h>

#include <algorithm>
#include <exception>
#include <string_view>

#include "driver/own_thread.h"
#include "launch/mechanisms/order.h"
#include "runtime/runtime.h"
#include "support/text.h"

// How the public functions fail.
namespace elastic::api {

/// Keeps the cause for elastic_last_error, and returns the status.
elastic_status fail(elastic_status status, std::string_view cause) noexcept;

elastic_status answer(CUresult status, const char* action);
elastic_status answer(const launch::Outcome& outcome, const registry::Kernel& kernel);

/// Why the kernel has no form, or none for some launches; empty if it has all.
std::string explain(const registry::Forms& forms);

/// A copy that lasts as long as the process.
const char* lasting(std::string_view text);

/// Null, with the cause kept, if there is none that could serve.
runtime::Runtime* usable_runtime();

/// For a stream that the registry could not look up.
elastic_status fail_for_stream(CUstream stream);

inline CUstream named(CUstream stream) { return stream == nullptr ? CU_STREAM_LEGACY : stream; }

/// Runs `work(runtime)`. No exception comes out.
template <class Work>
elastic_status serve(const Work& work) noexcept {
  try {
    const driver::Inside inside;
    runtime::Runtime* runtime = usable_runtime();
    return runtime == nullptr ? ELASTIC_UNAVAILABLE : work(*runtime);
  } catch (const std::exception& error) {
    return fail(ELASTIC_INTERNAL_ERROR, error.what());
  }
}

/// A later header's struct is longer, and is understood as long as its further fields are zero.
template <class Struct>
elastic_status check_size(const Struct* given, std::string_view name) {
  constexpr std::size_t kLargest = 4096;
  if (given == nullptr) return fail(ELASTIC_INVALID_ARGUMENT, concat(name, " is null"));
  if (given->struct_size < sizeof(Struct) || given->struct_size > kLargest)
    return fail(ELASTIC_INVALID_ARGUMENT, concat(name, " has no valid struct_size: start from its _INIT macro"));
  const auto* bytes = reinterpret_cast<const char*>(given);
  if (std::all_of(bytes + sizeof(Struct), bytes + given->struct_size, [](char byte) { return byte == 0; }))
    return ELASTIC_OK;
  return fail(ELASTIC_INVALID_ARGUMENT,
              concat(name, " uses fields that version ", elastic_version(), " does not know"));
}

}  // namespace elastic::api
