#include "tests/support/interpreter/block.h"

#include <algorithm>

#include "support/text.h"

namespace elastic::interpreter {
namespace {

constexpr std::size_t kMaxCallDepth = 256;

std::uint64_t along(Extent extent, std::uint64_t axis) { return std::array{extent.x, extent.y, extent.z, 0U}.at(axis); }

std::uint64_t coordinate(std::uint64_t index, Extent extent, std::uint64_t axis) {
  if (axis == 0) return index % extent.x;
  if (axis == 1) return index / extent.x % extent.y;
  return axis == 2 ? index / extent.x / extent.y : 0;
}

std::uint64_t read_special(const Thread& thread, Special special, std::uint64_t axis) {
  const Block& block = *thread.block;
  const Launch& launch = *block.launch;
  const Machine& machine = *block.machine;
  const Extent cluster = launch.cluster.value_or(Extent{});
  const auto block_id = [&](std::uint64_t on) { return coordinate(block.index, launch.grid, on); };
  const auto in_cluster = [&](std::uint64_t on) {
    return block_id(on) % std::max<std::uint64_t>(along(cluster, on), 1);
  };
  switch (special) {
    case Special::tid: return coordinate(thread.index, launch.block, axis);
    case Special::ntid: return along(launch.block, axis);
    case Special::ctaid: return block_id(axis);
    case Special::nctaid: return along(launch.grid, axis);
    case Special::clusterid: return axis == 3 ? 0 : block_id(axis) / along(cluster, axis);
    case Special::nclusterid: return axis == 3 ? 0 : along(launch.grid, axis) / along(cluster, axis);
    case Special::cluster_ctaid: return in_cluster(axis);
    case Special::cluster_nctaid: return along(cluster, axis);
    case Special::cluster_ctarank: return (in_cluster(2) * cluster.y + in_cluster(1)) * cluster.x + in_cluster(0);
    case Special::cluster_nctarank: return cluster.size();
    case Special::is_explicit_cluster: return launch.cluster ? 1 : 0;
    case Special::laneid: return thread.lane();
    case Special::warpid: return thread.index / kWarpSize;
    case Special::lanemask_eq: return std::uint64_t{1} << thread.lane();
    case Special::lanemask_lt: return low_bits(thread.lane());
    case Special::lanemask_le: return low_bits(thread.lane() + 1);
    case Special::lanemask_gt: return low_bits(kWarpSize) & ~low_bits(thread.lane() + 1);
    case Special::lanemask_ge: return low_bits(kWarpSize) & ~low_bits(thread.lane());
    case Special::smid: return machine.gpu.sm_ids[block.sm];
    case Special::nsmid: return std::ranges::max(machine.gpu.sm_ids) + 1;
    case Special::clock: return machine.first_cycle + machine.steps * machine.cycles_per_step;
    case Special::dynamic_smem_size: return launch.dynamic_shared_bytes;
  }
  return 0;
}

}  // namespace

std::uint64_t Thread::read(const Value& value) const {
  if (value.kind == Value::Kind::reg) {
    return ((frames.back().registers[value.index] + value.number) & value.mask) ^ (value.negated ? 1 : 0);
  }
  switch (value.kind) {
    case Value::Kind::special: return read_special(*this, static_cast<Special>(value.index), value.number);
    case Value::Kind::frame_address: return kLocalStart + frames.back().local_offset + value.number;
    case Value::Kind::dynamic_shared:
      return kSharedStart + block->launch->program->static_shared_bytes() + value.number;
    default: return value.number;
  }
}

void Thread::enter(const Routine& routine) {
  if (routine.ops.empty()) throw Outcome{Ending::unknown, concat(routine.name, " is not defined")};
  if (frames.size() == kMaxCallDepth) throw Outcome{Ending::bad_access, "the stack overflows"};
  frames.push_back({&routine, 0, local.size(), std::vector(routine.registers, block->rubbish)});
  local.resize(local.size() + routine.frame_bytes, static_cast<std::uint8_t>(block->rubbish));
}

std::span<std::uint8_t> Thread::access(Space space, std::uint64_t address, std::size_t bytes) {
  if (address % bytes != 0) throw Outcome{Ending::bad_access, concat("misaligned access of ", bytes, " bytes")};
  if (space == Space::generic) {
    space = static_cast<Space>(address >> kWindowShift);
    address &= low_bits(kWindowShift);
  }
  // A callee's parameters are in its frame.
  if (space == Space::param && address >= kLocalStart) space = Space::local;
  switch (space) {
    case Space::shared: return part_of(block->shared, address - kSharedStart, bytes, "shared");
    case Space::local: return part_of(local, address - kLocalStart, bytes, "local");
    case Space::param: return part_of(block->parameters, address - kParamStart, bytes, "parameter");
    case Space::constant: return block->machine->memory.at(block->launch->program->constant_to_global(address), bytes);
    default: return block->machine->memory.at(address, bytes);
  }
}

std::string Thread::describe() const {
  std::string who = concat("thread ", index, " of block ", block->index);
  if (frames.empty() || !op) return who;
  return concat(who, " at ", op->text, ", instruction ", frames.back().next, " of ", frames.back().routine->name);
}

std::span<Thread> Block::warp(std::size_t number) {
  const std::span<Thread> rest = std::span(threads).subspan(number * kWarpSize);
  return rest.first(std::min<std::size_t>(rest.size(), kWarpSize));
}

}  // namespace elastic::interpreter
