#include "analyse/thread_runner.h"

#include <algorithm>

namespace elastic::tracer {
namespace {

/// The rest of a region's phases are taken to be like these.
constexpr std::uint64_t kMostPhases = 24;
/// A repeated move of so many bytes counts as one instruction.
constexpr std::uint64_t kRepeatedBytes = 32;

}  // namespace

double ThreadRun::phases() const { return static_cast<double>(std::min(member.barriers + 1, kMostPhases)); }

ThreadRunner::ThreadRunner(const Subject& subject, const Mappings& mappings)
    : subject_(subject), mappings_(mappings), machine_(mappings) {}

ThreadRunner::Step& ThreadRunner::step_at(Address address) {
  Step& step = steps_[address];
  if (step.code != nullptr) return step;
  step.address = address;
  step.instruction = decode(address);
  for (MemoryOperand& operand : step.instruction.memory.items) {
    if (step.instruction.repeats_bytes) operand.bytes = kRepeatedBytes;
  }
  step.code = machine_.translate(address);
  if (const auto found = subject_.answers->find(address); found != subject_.answers->end()) step.answer = found->second;
  if (const Mapping* mapping = mappings_.at(address)) {
    step.is_mathematics = mapping->is_mathematics;
    step.is_programs =
        !mapping->is_loader && !mapping->holds(subject_.runtime) && !mapping->holds(reinterpret_cast<Address>(decode));
  }
  return step;
}

ThreadRunner::Step& ThreadRunner::successor_of(Step& step) {
  const Address address = machine_.position();
  Step*& next = step.successors[address == step.address + step.instruction.length ? 0 : 1];
  if (next == nullptr || next->address != address) next = &step_at(address);
  return *next;
}

ThreadRun ThreadRunner::run(std::uint64_t thread, std::uint64_t team, double of_phase, double of_all,
                            Profile* profile) {
  ThreadRun run{{thread, team, subject_.loop}};
  current_member = &run.member;
  LoopFinder finder;
  machine_.call(subject_.body, subject_.data);
  auto limit = static_cast<std::uint64_t>(std::min(of_phase, of_all));
  std::uint64_t steps = 0;
  for (Step* step = &step_at(machine_.position());; step = &successor_of(*step)) {
    const Instruction& instruction = step->instruction;
    const std::uint64_t barriers = run.member.barriers;
    if (const auto result = step->answer == nullptr ? std::nullopt : step->answer(*current_member, machine_)) {
      machine_.return_with(*result);
      if (run.member.barriers != barriers) {
        limit = static_cast<std::uint64_t>(std::min(steps + of_phase, of_all));
        if (profile != nullptr) profile->end_phase();
      }
    } else {
      const bool counts =
          step->is_programs && (!instruction.repeats_bytes || machine_.general(kRcx) % kRepeatedBytes == 1);
      if (counts) {
        ++run.instructions;
        run.atomics += instruction.is_atomic ? 1 : 0;
        profile != nullptr ? profile->add(*step) : finder.watch(instruction, machine_, run.member);
      }
      if (const Machine::Outcome outcome = machine_.run(step->code); outcome != Machine::Outcome::done)
        throw Failure{outcome == Machine::Outcome::crashed ? Fault::crashed : Fault::unknown_instruction, &instruction};
      if (counts && profile != nullptr && instruction.kind == Kind::branch)
        profile->add_outcome(*step, machine_.position() != step->address + instruction.length);
    }
    if (machine_.position() == Machine::kEnd || run.member.barriers == kMostPhases) break;
    if ((run.is_cut = ++steps > limit)) break;
  }
  run.atomics += static_cast<double>(run.member.locks);
  run.loop = finder.size();
  if (const std::uint64_t told = run.member.iterations; told > run.loop.parts) run.loop = {told, told};
  return run;
}

}  // namespace elastic::tracer
