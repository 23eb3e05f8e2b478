#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "analyse/loop_finder.h"
#include "analyse/profile.h"
#include "analyse/sampler.h"

namespace elastic::tracer {

/// Ends a sample.
struct Failure {
  Fault fault;
  const Instruction* instruction;
};

/// What one thread did, in the program's own instructions.
struct ThreadRun {
  Member member;
  LoopSize loop;
  double instructions = 0;
  double atomics = 0;
  bool is_cut = false;

  double phases() const;
};

/// Runs threads of a region's pretended teams, each until its end or a number of barriers. Throws Failure.
class ThreadRunner {
 public:
  ThreadRunner(const Subject& subject, const Mappings& mappings);

  const Machine& machine() const { return machine_; }
  /// It is cut once a phase takes more than `of_phase` instructions, or all of them more than `of_all`.
  ThreadRun run(std::uint64_t thread, std::uint64_t team, double of_phase, double of_all, Profile* profile = nullptr);

 private:
  struct Step : Site {
    Code code = nullptr;
    Answer answer = nullptr;
    bool is_programs = true;  ///< Not the loader's, the runtime's or the tracer's.
    std::array<Step*, 2> successors{};
  };

  Step& step_at(Address address);
  Step& successor_of(Step& step);

  const Subject& subject_;
  const Mappings& mappings_;
  Machine machine_;
  std::unordered_map<Address, Step> steps_;
};

}  // namespace elastic::tracer
