#pragma once

#include <array>

// clang-format off
#define ELASTIC_LOOP_HOOKS(X)                     \
  X(GOMP_parallel_loop_static)                    \
  X(GOMP_parallel_loop_dynamic)                   \
  X(GOMP_parallel_loop_guided)                    \
  X(GOMP_parallel_loop_runtime)                   \
  X(GOMP_parallel_loop_nonmonotonic_dynamic)      \
  X(GOMP_parallel_loop_nonmonotonic_guided)       \
  X(GOMP_parallel_loop_nonmonotonic_runtime)      \
  X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define ELASTIC_BARRIER_HOOKS(X)                  \
  X(GOMP_barrier)                                 \
  X(GOMP_barrier_cancel)                          \
  X(GOMP_loop_end)                                \
  X(GOMP_loop_end_cancel)                         \
  X(GOMP_sections_end)                            \
  X(GOMP_sections_end_cancel)

namespace elastic::tracer {

#define ELASTIC_NAME(name) #name,
inline constexpr std::array kHooked = {
    ELASTIC_LOOP_HOOKS(ELASTIC_NAME) ELASTIC_BARRIER_HOOKS(ELASTIC_NAME)
    "GOMP_parallel", "GOMP_parallel_sections", "__kmpc_barrier", "__kmpc_cancel_barrier", "__kmpc_fork_call", "__kmpc_push_num_threads"};
#undef ELASTIC_NAME

}  // namespace elastic::tracer
// clang-format on
