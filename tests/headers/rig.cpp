#include "tests/headers/rig.h"

#include <elastic/detail/layouts.hpp>

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "ptx/parse.h"
#include "support/text.h"
#include "tests/property/subject.h"

namespace elastic::headers {

Rig::Rig(const ptx::Module& module)
    : program_(module, memory),
      job_(memory.allocate(sizeof(device::Job))),
      shares_(memory.allocate(sizeof(device::ShareTable))) {
  set_share(device::whole_gpu(sms()));
}

device::Workers Rig::workers(std::uint32_t count) const {
  return {.job = job_, .shares = shares_, .launched = count, .expected = count, .occupancy = gpu.slots_per_sm};
}

interpreter::Launch Rig::launch_of(const Call& call, Extent physical_grid, const device::LaunchRecord& record) const {
  interpreter::Launch launch{&program_, call.kernel, physical_grid, call.block, call.arguments};
  launch.arguments.push_back(bytes_of(record));
  launch.arguments.back().resize(sizeof(detail::Record));
  return launch;
}

std::string Rig::run(const std::vector<interpreter::Launch>& launches, const interpreter::Schedule& schedule) {
  const interpreter::Outcome outcome = interpreter::run(gpu, memory, launches, schedule);
  return outcome ? property::find_leftovers(job()) : outcome.message;
}

std::string Rig::run_at_random(const Call& call, std::uint64_t seed) {
  Random random(seed);
  gpu.slots_per_sm = random.between(1, 3);
  if (random.one_in(4)) gpu.sm_ids = {1, device::kSmIds - 1, device::kSmIds + 1};
  const property::Case logical{.grid = call.grid, .block = call.block};
  for (auto own : property::random_launches(random, logical, property::kLoop, {job_, shares_, 12})) {
    own.record.serial = random.below(2) * 7;
    std::vector launches = {launch_of(call, own.grid, own.record)};
    if (own.record.serial != 0) {
      const property::PhysicalLaunch helpers = property::helpers_of(own, random.between(1, 12));
      launches.push_back(launch_of(call, helpers.grid, helpers.record));
    }
    memory.write(shares_, property::random_table(random, sms()));
    interpreter::Schedule schedule = interpreter::hostile_schedule(random.next());
    if (random.one_in(2)) {
      schedule.between_turns = [&](const interpreter::Progress&) {
        if (random.one_in(300)) memory.write(shares_, property::random_table(random, sms()));
      };
    }
    const std::string problem = run(launches, schedule);
    if (!problem.empty()) return concat(problem, ' ', property::describe(own));
  }
  return "";
}

ptx::Module compiled_module(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(concat(COMPILED_DIR, '/', name)).rdbuf();
  Result<ptx::Module> module = ptx::parse(text.str());
  if (!module) throw std::runtime_error(concat(name, ": ", module.error().message));
  return *std::move(module);
}

}  // namespace elastic::headers
