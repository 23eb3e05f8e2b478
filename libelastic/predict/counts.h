#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "predict/pipe.h"

namespace elastic::predict {

/// Of a CPU's cache.
inline constexpr unsigned kLineBytes = 64;
/// The least that a GPU reads from its memory.
inline constexpr unsigned kSectorBytes = 32;

inline double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

/// What adds up over threads and instructions.
struct Counts {
  Mix executed;  ///< By threads.
  Mix issued;    ///< By warps.

  // Global and local memory.
  double loaded_bytes = 0;
  double stored_bytes = 0;
  double sector_bytes = 0;  ///< The whole 32-byte sectors that each warp's access touches.
  double atomics = 0;
  double atomic_collisions = 0;  ///< Atomics whose address another thread of the warp has too.

  // The threads' accesses to it, by the stride from one thread to the next.
  double broadcast_accesses = 0;
  double contiguous_accesses = 0;
  double strided_accesses = 0;
  double scattered_accesses = 0;  ///< The address depends on the thread's data, or follows no stride.
  double table_accesses = 0;      ///< Those scattered ones that stay within what any last cache holds.

  double shared_accesses = 0;  ///< By threads.
  double shared_passes = 0;    ///< By warps, with those that bank conflicts add.

  // By warps.
  double barriers = 0;
  double branches = 0;
  double divergent_branches = 0;

  // By threads, as a CPU would run them: one after another, up to each barrier.
  double serial_operations = 0;  ///< Without those that all threads share, or that an addressing mode does.
  double mispredictions = 0;
  double gathers = 0;     ///< Loads whose address depends on the thread's data.
  double scatters = 0;    ///< Such stores and atomics, and those that have a cache line to themselves.
  double span_bits = 0;   ///< For each of both, the logarithm of the bytes that it may reach.
  double lone_loads = 0;  ///< Other loads that have a line to themselves.
  double leaps = 0;       ///< Accesses of a loop that moves on by a page or more, as down a column.

  void add(const Counts& other, double times);
  /// Cuts each down to kMostCount.
  void limit();
};

inline constexpr auto kCountNames = std::to_array<std::pair<std::string_view, double Counts::*>>({
    {"loaded_bytes", &Counts::loaded_bytes},
    {"stored_bytes", &Counts::stored_bytes},
    {"sector_bytes", &Counts::sector_bytes},
    {"atomics", &Counts::atomics},
    {"atomic_collisions", &Counts::atomic_collisions},
    {"broadcast_accesses", &Counts::broadcast_accesses},
    {"contiguous_accesses", &Counts::contiguous_accesses},
    {"strided_accesses", &Counts::strided_accesses},
    {"scattered_accesses", &Counts::scattered_accesses},
    {"table_accesses", &Counts::table_accesses},
    {"shared_accesses", &Counts::shared_accesses},
    {"shared_passes", &Counts::shared_passes},
    {"barriers", &Counts::barriers},
    {"branches", &Counts::branches},
    {"divergent_branches", &Counts::divergent_branches},
    {"serial_operations", &Counts::serial_operations},
    {"mispredictions", &Counts::mispredictions},
    {"gathers", &Counts::gathers},
    {"scatters", &Counts::scatters},
    {"span_bits", &Counts::span_bits},
    {"lone_loads", &Counts::lone_loads},
    {"leaps", &Counts::leaps},
});

}  // namespace elastic::predict
