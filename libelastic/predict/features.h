#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "predict/budget.h"
#include "predict/counts.h"
#include "predict/launch.h"
#include "ptx/syntax.h"
#include "support/result.h"

namespace elastic::predict {

/// What a launch does, on any hardware. Counts are of the whole launch.
struct Features : Counts {
  double threads = 0;
  double working_threads = 0;  ///< That touch memory.
  double warps = 0;
  double blocks = 0;
  double footprint_bytes = 0;  ///< Distinct bytes read, plus distinct bytes written.
  double transfer_bytes = 0;   ///< The same, with the gaps in each array whose ends are known.
  double copies = 0;           ///< Arrays read, plus arrays written.
  double operation_depth = 0;  ///< Of a thread's longest chain of dependent instructions.
  double load_depth = 0;       ///< The same for loads from global memory.
  double serial_cycles = 0;    ///< Of that chain on a CPU, if every load hit.
  double gather_depth = 0;     ///< The gathers in it.
  double assumed_loops = 0;    ///< Loops whose trips could not be derived.
  bool is_rough = false;       ///< The kernel is so large that only its first part was evaluated.
};

using NamedNumbers = std::vector<std::pair<std::string, double>>;

NamedNumbers named(const Features& features);

class Routines;

/// Answers for one module, which must outlive it. The time for a kernel is bounded but for a term linear in its length.
class FeatureFinder {
 public:
  explicit FeatureFinder(const ptx::Module& module);
  ~FeatureFinder();

  Result<Features> features_of(std::string_view kernel, const Launch& launch, Budget budget = Budget());
  /// Warps' instructions for each byte that moves; 0 if the kernel has no PTX, or no sampled thread works. Unlike
  /// either count, it depends little on the trips of a loop. A program's first plan waits for it, so it takes a few
  /// milliseconds at most.
  double intensity_of(std::string_view kernel, const Launch& launch);

 private:
  std::unique_ptr<Routines> routines_;
};

}  // namespace elastic::predict
