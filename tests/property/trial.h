#pragma once

#include <list>
#include <string>
#include <vector>

#include "tests/property/launches.h"
#include "tests/property/subject.h"
#include "tests/support/interpreter/gpu.h"

namespace elastic::property {

/// A case's module and output in the interpreter's memory, with a job and a share table of zeros.
class Trial {
 public:
  Trial(const Subject& subject, Case logical, std::size_t output_words);
  Trial(const Subject& subject, const Case& logical) : Trial(subject, logical, logical.output_words()) {}

  /// Loads a rewritten form and points its address table at the original's variables.
  const interpreter::Program& load(const rewrite::Variant& variant);

  interpreter::Launch original_launch() const;
  interpreter::Launch launch_of(const interpreter::Program& rewritten, const PhysicalLaunch& physical) const;

  /// Says how it failed, or what it left in the job; empty if all is well.
  std::string run(const std::vector<interpreter::Launch>& launches, const interpreter::Schedule& schedule);

  /// Runs the whole grid with the launches, tables and schedules that the seed picks.
  std::string run_at_random(const rewrite::Variant& variant, std::uint64_t seed);

  /// Compares the output and the original's variables; empty if they are the same.
  std::string differences_from(const Trial& reference) const;

  std::vector<std::uint32_t> output() { return memory.read<std::uint32_t>(out_, output_words_); }
  std::uint64_t address_of(std::string_view variable) const { return original_.address_of(variable); }

  /// Exact in size, on this trial's job and table.
  device::Workers workers(std::uint32_t count) const;
  std::uint32_t sms() const { return static_cast<std::uint32_t>(gpu.sm_ids.size()); }
  void set_table(const device::ShareTable& table) { memory.write(shares_, table); }

  /// Makes the schedule rewrite a table now and then, in pieces. `random` must outlive it.
  void keep_rewriting(std::uint64_t table, Random& random, interpreter::Schedule& schedule);

  interpreter::Gpu gpu;
  interpreter::Memory memory;

 private:
  const Subject& subject_;
  Case logical_;
  interpreter::Program original_;
  std::size_t output_words_;
  std::uint64_t out_;
  std::size_t compared_allocations_;
  std::uint64_t job_;
  std::uint64_t shares_;
  std::list<interpreter::Program> rewritten_;
};

/// Runs the variant at random in fresh memory, and says how that fails to match the reference; empty if it does.
std::string compare_variant(const Subject& subject, const Case& logical, const Trial& reference,
                            const rewrite::Variant& variant, std::uint64_t seed);

}  // namespace elastic::property
