#include "interpose/jit_options.h"

#include <cstdint>

#include "support/text.h"

namespace elastic::interpose {
namespace {

constexpr unsigned kFullOptimisation = 3;
// CU_JIT_SPLIT_COMPILE, which older headers lack.
constexpr int kSplitCompile = 34;

image::JitOptions translate(CUjit_option name, unsigned value) {
  switch (static_cast<int>(name)) {
    case CU_JIT_OPTIMIZATION_LEVEL: return value < kFullOptimisation ? concat("-O", value) : "";
    case CU_JIT_GENERATE_DEBUG_INFO: return value != 0 ? "-g" : "";
    case CU_JIT_CACHE_MODE:
      if (value == CU_JIT_CACHE_OPTION_NONE) return "";
      return value == CU_JIT_CACHE_OPTION_CG ? "-dlcm=cg" : "-dlcm=ca";
    case CU_JIT_MAX_REGISTERS:
    case CU_JIT_THREADS_PER_BLOCK:
    case CU_JIT_MIN_CTA_PER_SM:
    case CU_JIT_MAX_THREADS_PER_BLOCK:
    case CU_JIT_WALL_TIME:
    case CU_JIT_INFO_LOG_BUFFER:
    case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
    case CU_JIT_ERROR_LOG_BUFFER:
    case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
    case CU_JIT_LOG_VERBOSE:
    case CU_JIT_GENERATE_LINE_INFO:
    case CU_JIT_TARGET:
    case CU_JIT_TARGET_FROM_CUCONTEXT:
    case CU_JIT_POSITION_INDEPENDENT_CODE:
    case kSplitCompile: return "";
    // It may make the driver choose other code from a fat binary than we would.
    case CU_JIT_FALLBACK_STRATEGY: return std::nullopt;
    // Link-time optimisation, symbols bound to host addresses and whatever comes later: harmless only when off.
    default: return value == 0 ? image::JitOptions("") : std::nullopt;
  }
}

}  // namespace

image::JitOptions DriverOptions::for_assembler() const {
  if (count != 0 && (names == nullptr || values == nullptr)) return std::nullopt;
  std::string line;
  for (unsigned i = 0; i < count; ++i) {
    const auto option = translate(names[i], static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(values[i])));
    if (!option) return std::nullopt;
    if (!option->empty()) line += *option + ' ';
  }
  return line;
}

}  // namespace elastic::interpose
