#include "tests/property/trial.h"

#include <algorithm>

#include "support/text.h"

namespace elastic::property {

using interpreter::bytes_of;

Trial::Trial(const Subject& subject, Case logical, std::size_t output_words)
    : subject_(subject),
      logical_(std::move(logical)),
      original_(subject.module(), memory),
      output_words_(output_words),
      out_(memory.allocate(output_words * sizeof(std::uint32_t))),
      compared_allocations_(memory.allocations().size()),
      job_(memory.allocate(sizeof(device::Job))),
      shares_(memory.allocate(sizeof(device::ShareTable))) {}

const interpreter::Program& Trial::load(const rewrite::Variant& variant) {
  const rewrite::Rewritten rewritten = subject_.rewrite(variant);
  const interpreter::Program& program = rewritten_.emplace_back(rewritten.module, memory);
  for (std::size_t slot = 0; slot < rewritten.variables.size(); ++slot) {
    memory.write(program.address_of(rewrite::kAddressTable) + slot * sizeof(std::uint64_t),
                 original_.address_of(rewritten.variables[slot]));
  }
  return program;
}

interpreter::Launch Trial::original_launch() const {
  return {.program = &original_,
          .kernel = kKernelName,
          .grid = logical_.grid,
          .block = logical_.block,
          .arguments = {bytes_of(out_), bytes_of(logical_.number)},
          .dynamic_shared_bytes = logical_.dynamic_shared_bytes,
          .cluster = logical_.cluster};
}

interpreter::Launch Trial::launch_of(const interpreter::Program& rewritten, const PhysicalLaunch& physical) const {
  interpreter::Launch launch = original_launch();
  launch.program = &rewritten;
  launch.grid = physical.grid;
  launch.block = physical.block;
  launch.dynamic_shared_bytes = physical.dynamic_shared_bytes;
  launch.arguments.push_back(bytes_of(physical.record));
  return launch;
}

std::string Trial::run(const std::vector<interpreter::Launch>& launches, const interpreter::Schedule& schedule) {
  const interpreter::Outcome outcome = interpreter::run(gpu, memory, launches, schedule);
  return outcome ? find_leftovers(memory.read<device::Job>(job_)) : outcome.message;
}

std::string Trial::run_at_random(const rewrite::Variant& variant, std::uint64_t seed) {
  Random random(seed);
  gpu.slots_per_sm = random.between(1, 3);
  if (random.one_in(4)) gpu.sm_ids = {1, device::kSmIds - 1, device::kSmIds + 1};
  const interpreter::Program& program = load(variant);
  for (const PhysicalLaunch& launch : random_launches(random, logical_, variant, {job_, shares_, 12, 100})) {
    interpreter::Schedule schedule = interpreter::hostile_schedule(random.next());
    set_table(random_table(random, sms()));
    if (random.one_in(2)) keep_rewriting(shares_, random, schedule);
    const std::string problem = run({launch_of(program, launch)}, schedule);
    if (!problem.empty()) return concat(problem, ' ', describe(launch));
  }
  return "";
}

std::string Trial::differences_from(const Trial& reference) const {
  for (std::size_t i = 0; i < compared_allocations_; ++i) {
    const interpreter::Bytes& ours = memory.allocations()[i];
    const auto first = std::ranges::mismatch(ours, reference.memory.allocations()[i]).in1;
    if (first == ours.end()) continue;
    return concat("word ", (first - ours.begin()) / sizeof(std::uint32_t), " of ",
                  i + 1 == compared_allocations_ ? "the output" : concat("variable ", i), " differs");
  }
  return "";
}

device::Workers Trial::workers(std::uint32_t count) const {
  return {.job = job_,
          .shares = shares_,
          .launched = count,
          .expected = count,
          .occupancy = gpu.slots_per_sm,
          .dynamic_shared_bytes = logical_.dynamic_shared_bytes,
          .block = logical_.block};
}

void Trial::keep_rewriting(std::uint64_t table, Random& random, interpreter::Schedule& schedule) {
  schedule.between_turns = [this, table, &random, earlier = schedule.between_turns](const auto& progress) {
    if (earlier) earlier(progress);
    if (!random.one_in(300)) return;
    const device::ShareTable next = random_table(random, sms());
    if (!random.one_in(3)) memory.write(table + offsetof(device::ShareTable, share), next.share);
    if (!random.one_in(3)) memory.write(table + offsetof(device::ShareTable, fewest_workers), next.fewest_workers);
  };
}

std::string compare_variant(const Subject& subject, const Case& logical, const Trial& reference,
                            const rewrite::Variant& variant, std::uint64_t seed) {
  Trial trial(subject, logical);
  std::string problem = trial.run_at_random(variant, seed);
  if (problem.empty()) problem = trial.differences_from(reference);
  return problem.empty() ? "" : concat(describe(variant), ", run ", seed, ": ", problem);
}

}  // namespace elastic::property
