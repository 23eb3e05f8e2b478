#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace elastic::predict {

/// What one call of an OpenMP parallel region does, on any hardware. Counts are of all its threads together.
struct RegionFeatures {
  double parallel_iterations = 0;  ///< Of its longest parallel loop; without one, its tasks or threads.
  double imbalance = 0;            ///< The deviation of the threads' work over its mean.
  double phases = 0;               ///< One more than its barriers.
  double instructions = 0;

  // Parts of the instructions.
  double load_part = 0;
  double store_part = 0;
  double branch_part = 0;
  double integer_part = 0;
  double fp32_part = 0;
  double fp64_part = 0;
  double special_part = 0;  ///< Divisions and roots.
  double vector_part = 0;
  double library_part = 0;  ///< In the library of mathematical functions.

  // One for each element of a vector.
  double integer_operations = 0;
  double fp32_operations = 0;
  double fp64_operations = 0;
  double special_operations = 0;

  // Instructions a cycle, on a machine that is limited only by their dependences and a window of so many.
  double ilp_32 = 0;
  double ilp_64 = 0;
  double ilp_128 = 0;
  double ilp_256 = 0;
  double dependent_cycles = 0;  ///< In the largest window, with the usual latencies and no cache misses.
  double dependent_misses = 0;  ///< Scattered loads that cannot overlap in that window.
  double operation_depth = 0;   ///< Of the longest chain in an iteration, without counters and addresses.
  double load_depth = 0;        ///< The same for loads of lines that are not in use.

  double branch_predictability = 0;  ///< The part of the conditional branches that their history foretells.

  // The parts of the accesses that are at most so many bytes from the same instruction's last, or from the last of all.
  double local_stride_0 = 0;
  double local_stride_8 = 0;
  double local_stride_64 = 0;
  double local_stride_4096 = 0;
  double global_stride_0 = 0;
  double global_stride_8 = 0;
  double global_stride_64 = 0;
  double global_stride_4096 = 0;

  // The parts of the accesses whose line was last used at most so many bytes of other lines ago.
  double reuse_1k = 0;
  double reuse_32k = 0;
  double reuse_1m = 0;

  // Of memory that is not a thread's own.
  double loaded_bytes = 0;
  double stored_bytes = 0;
  double footprint_bytes = 0;  ///< Distinct bytes read, plus distinct bytes written, in whole lines.
  double transfer_bytes = 0;   ///< The same, with the gaps in each array.
  double copies = 0;           ///< Arrays read, plus arrays written.

  // Accesses to a line that was not used within 32 KiB, by their local stride.
  double sequential_misses = 0;
  double strided_misses = 0;
  double scattered_loads = 0;
  double scattered_stores = 0;
  double span_bits = 0;  ///< The mean logarithm of the bytes that the scattered ones range over.

  double atomics = 0;         ///< Critical sections and locks too.
  double colliding_part = 0;  ///< Of the atomics: those whose address one of the last few had.
};

/// How a feature follows from a part of the work.
enum class Growth : std::uint8_t {
  work,   ///< In proportion.
  depth,  ///< With the phases.
  size,   ///< Not at all.
  ratio,  ///< Not at all, and in a mean it counts by its instructions.
};

struct RegionFeature {
  std::string_view name;
  double RegionFeatures::*value;
  Growth growth;
};

#define ELASTIC_FEATURE(name, growth) \
  RegionFeature { #name, &RegionFeatures::name, Growth::growth }
inline constexpr std::array kRegionFeatures = {
    ELASTIC_FEATURE(parallel_iterations, size),
    ELASTIC_FEATURE(imbalance, ratio),
    ELASTIC_FEATURE(phases, depth),
    ELASTIC_FEATURE(instructions, work),
    ELASTIC_FEATURE(load_part, ratio),
    ELASTIC_FEATURE(store_part, ratio),
    ELASTIC_FEATURE(branch_part, ratio),
    ELASTIC_FEATURE(integer_part, ratio),
    ELASTIC_FEATURE(fp32_part, ratio),
    ELASTIC_FEATURE(fp64_part, ratio),
    ELASTIC_FEATURE(special_part, ratio),
    ELASTIC_FEATURE(vector_part, ratio),
    ELASTIC_FEATURE(library_part, ratio),
    ELASTIC_FEATURE(integer_operations, work),
    ELASTIC_FEATURE(fp32_operations, work),
    ELASTIC_FEATURE(fp64_operations, work),
    ELASTIC_FEATURE(special_operations, work),
    ELASTIC_FEATURE(ilp_32, ratio),
    ELASTIC_FEATURE(ilp_64, ratio),
    ELASTIC_FEATURE(ilp_128, ratio),
    ELASTIC_FEATURE(ilp_256, ratio),
    ELASTIC_FEATURE(dependent_cycles, work),
    ELASTIC_FEATURE(dependent_misses, work),
    ELASTIC_FEATURE(operation_depth, depth),
    ELASTIC_FEATURE(load_depth, depth),
    ELASTIC_FEATURE(branch_predictability, ratio),
    ELASTIC_FEATURE(local_stride_0, ratio),
    ELASTIC_FEATURE(local_stride_8, ratio),
    ELASTIC_FEATURE(local_stride_64, ratio),
    ELASTIC_FEATURE(local_stride_4096, ratio),
    ELASTIC_FEATURE(global_stride_0, ratio),
    ELASTIC_FEATURE(global_stride_8, ratio),
    ELASTIC_FEATURE(global_stride_64, ratio),
    ELASTIC_FEATURE(global_stride_4096, ratio),
    ELASTIC_FEATURE(reuse_1k, ratio),
    ELASTIC_FEATURE(reuse_32k, ratio),
    ELASTIC_FEATURE(reuse_1m, ratio),
    ELASTIC_FEATURE(loaded_bytes, work),
    ELASTIC_FEATURE(stored_bytes, work),
    ELASTIC_FEATURE(footprint_bytes, size),
    ELASTIC_FEATURE(transfer_bytes, size),
    ELASTIC_FEATURE(copies, size),
    ELASTIC_FEATURE(sequential_misses, work),
    ELASTIC_FEATURE(strided_misses, work),
    ELASTIC_FEATURE(scattered_loads, work),
    ELASTIC_FEATURE(scattered_stores, work),
    ELASTIC_FEATURE(span_bits, ratio),
    ELASTIC_FEATURE(atomics, work),
    ELASTIC_FEATURE(colliding_part, ratio),
};
#undef ELASTIC_FEATURE
static_assert(sizeof(RegionFeatures) == kRegionFeatures.size() * sizeof(double));

inline void scale(RegionFeatures& features, Growth growth, double factor) {
  for (const RegionFeature& feature : kRegionFeatures) {
    if (feature.growth == growth) features.*feature.value *= factor;
  }
}

}  // namespace elastic::predict
