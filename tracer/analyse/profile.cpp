#include "analyse/profile.h"

#include <algorithm>
#include <cmath>

namespace elastic::tracer {
namespace {

using predict::kLineBytes;
using predict::ratio;
using predict::RegionFeatures;

constexpr std::uint64_t kDetailedOfThread = 400'000;
constexpr std::uint64_t kDetailed = 3 * kDetailedOfThread / 2;
/// Of one gather.
constexpr std::uint64_t kMostAccesses = 8;
constexpr std::uint64_t kNearestCacheBytes = 32 << 10;
/// Prefetchers follow such strides.
constexpr std::int64_t kSequentialBytes = 4 * kLineBytes;

}  // namespace

Profile::Profile(const Mappings& mappings, const Machine& machine)
    : machine_(machine), footprint_(mappings), reuse_(kMostAccesses * (kDetailed + kDetailedOfThread)) {}

bool Profile::wants_more() const { return detailed_ < kDetailed; }

bool Profile::is_in_detail() const { return is_scheduled_ && own_instructions_ < kDetailedOfThread; }

void Profile::begin_thread(bool follows_neighbour) {
  follows_neighbour_ = follows_neighbour;
  ++coverage_.threads[follows_neighbour];
  own_instructions_ = 0;
  is_scheduled_ = wants_more();
  dependences_.end_chains();
  first_depths_ = {};
  first_depths_ = depths();
}

Profile::Depths Profile::depths() const {
  const Dependences::Times& now = dependences_.now();
  return {now[Dependences::operations] - first_depths_[0], now[Dependences::loads] - first_depths_[1]};
}

void Profile::end_thread() {
  if (!is_scheduled_) return;
  ++scheduled_threads_;
  // What was not scheduled lengthens the chain as the second half of the rest did.
  const double halves_left = std::max(0.0, 2.0 * own_instructions_ / kDetailedOfThread - 2);
  for (const int each : {0, 1})
    summed_depths_[each] += depths()[each] + halves_left * (depths()[each] - halfway_depths_[each]);
  depth_grows_ |= halves_left > 0 && depths()[0] > 1.5 * halfway_depths_[0];
}

void Profile::add(Site& site) {
  if (site.executions++ == 0) sites_.push_back(&site);
  ++instructions_;
  const Instruction& instruction = site.instruction;
  Dependences::Traffic traffic;
  for (std::size_t place = 0; place < instruction.memory.count; ++place) {
    const MemoryOperand& operand = instruction.memory.items[place];
    for (unsigned lane = 0; lane < operand.lanes; ++lane)
      add_access(operand, site.operands[place], machine_.address_of(operand, lane), traffic);
  }
  if (is_in_detail()) {
    ++detailed_;
    dependences_.add(instruction, traffic);
    if (instruction.is_atomic && traffic.stored.count != 0) {
      collisions_ += std::ranges::count(last_atomics_, traffic.stored.items[0]) != 0 ? 1 : 0;
      last_atomics_[atomics_++ % last_atomics_.size()] = traffic.stored.items[0];
    }
  }
  if (++own_instructions_ == kDetailedOfThread / 2) halfway_depths_ = depths();
}

void Profile::add_outcome(const Site& site, bool is_taken) {
  if (!is_in_detail()) return;
  ++branches_;
  foretold_ += predictor_.take(site.address, is_taken) ? 1 : 0;
}

void Profile::add_access(const MemoryOperand& operand, Site::Operand& state, Address address,
                         Dependences::Traffic& traffic) {
  if (operand.reads) traffic.loaded.add(address);
  if (operand.writes) traffic.stored.add(address);
  if (machine_.stack().holds(address) || operand.is_thread_local) return;
  for (const int writes : {0, 1}) {
    if (!(writes != 0 ? operand.writes : operand.reads)) continue;
    if (!footprint_.add(state.reaches[writes], writes != 0, address, operand.bytes, follows_neighbour_)) return;
    bytes_[writes] += operand.bytes;
  }
  if (is_in_detail()) add_in_detail(operand, state, address, traffic);
}

void Profile::add_in_detail(const MemoryOperand& operand, Site::Operand& state, Address address,
                            Dependences::Traffic& traffic) {
  const auto stride = static_cast<std::int64_t>(address - std::exchange(state.last, address));
  const std::uint64_t distance = std::uint64_t{kLineBytes} * reuse_.use(address / kLineBytes);
  ++accesses_;
  local_strides_.add(std::abs(stride));
  global_strides_.add(std::abs(static_cast<std::int64_t>(address - std::exchange(last_address_, address))));
  reuses_.add(distance);
  traffic.loads_shared |= operand.reads;

  // The loop around an inner one has a stride of its own.
  const bool is_regular = std::ranges::count(state.last_strides, stride) != 0;
  if (stride != state.last_strides[0]) state.last_strides = {stride, state.last_strides[0]};
  if (distance <= kNearestCacheBytes) return;
  traffic.misses |= operand.reads;
  if (std::abs(stride) <= kSequentialBytes) {
    ++sequential_;
  } else if (is_regular) {
    ++strided_;
  } else {
    ++scattered_[operand.writes];
    ++scattered_by_reach_[state.reaches[operand.writes]];
    traffic.is_scattered |= operand.reads;
  }
}

/// Counts, which the caller scales.
void Profile::add_mix(RegionFeatures& features) const {
  using Member = double RegionFeatures::*;
  constexpr std::array<std::array<Member, 2>, 4> kOfArithmetic = {
      {{&RegionFeatures::integer_part, &RegionFeatures::integer_operations},
       {&RegionFeatures::fp32_part, &RegionFeatures::fp32_operations},
       {&RegionFeatures::fp64_part, &RegionFeatures::fp64_operations},
       {&RegionFeatures::special_part, &RegionFeatures::special_operations}}};
  for (const Site* site : sites_) {
    const Instruction& instruction = site->instruction;
    const double part = site->executions / instructions_;
    if (std::ranges::any_of(instruction.memory, &MemoryOperand::reads)) features.load_part += part;
    if (std::ranges::any_of(instruction.memory, &MemoryOperand::writes)) features.store_part += part;
    if (instruction.is_vector) features.vector_part += part;
    if (site->is_mathematics) features.library_part += part;
    if (instruction.kind == Kind::branch) features.branch_part += part;
    if (instruction.kind < Kind::integer || instruction.kind > Kind::special) continue;
    const auto [its_part, operations] =
        kOfArithmetic[static_cast<int>(instruction.kind) - static_cast<int>(Kind::integer)];
    features.*its_part += part;
    features.*operations += part * features.instructions * instruction.elements;
  }
}

RegionFeatures Profile::features(double instructions, double team, bool has_both_ends) const {
  RegionFeatures f{.instructions = instructions};
  add_mix(f);
  const double of_all = ratio(instructions, instructions_);
  const double of_detailed = ratio(instructions, detailed_);

  const Dependences::Times& end = dependences_.now();
  f.ilp_32 = ratio(detailed_, end[Dependences::of_32]);
  f.ilp_64 = ratio(detailed_, end[Dependences::of_64]);
  f.ilp_128 = ratio(detailed_, end[Dependences::of_128]);
  f.ilp_256 = ratio(detailed_, end[Dependences::of_256]);
  f.dependent_cycles = of_detailed * end[Dependences::cycles];
  f.dependent_misses = of_detailed * end[Dependences::misses];
  f.operation_depth = ratio(summed_depths_[0], scheduled_threads_);
  f.load_depth = ratio(summed_depths_[1], scheduled_threads_);
  f.branch_predictability = 1 - ratio(branches_ - foretold_, branches_);

  const auto put = [&](const auto& histogram, std::initializer_list<double*> parts) {
    for (std::size_t each = 0; double* part : parts) *part = ratio(histogram.counts[each++], accesses_);
  };
  put(local_strides_, {&f.local_stride_0, &f.local_stride_8, &f.local_stride_64, &f.local_stride_4096});
  put(global_strides_, {&f.global_stride_0, &f.global_stride_8, &f.global_stride_64, &f.global_stride_4096});
  put(reuses_, {&f.reuse_1k, &f.reuse_32k, &f.reuse_1m});

  f.loaded_bytes = of_all * bytes_[0];
  f.stored_bytes = of_all * bytes_[1];
  for (const bool writes : {false, true}) {
    const Footprint::Totals totals = footprint_.totals(writes, {coverage_.threads, team, has_both_ends});
    f.footprint_bytes += totals.touched_bytes;
    f.transfer_bytes += totals.spanned_bytes;
    f.copies += totals.arrays;
  }
  f.sequential_misses = of_detailed * sequential_;
  f.strided_misses = of_detailed * strided_;
  f.scattered_loads = of_detailed * scattered_[0];
  f.scattered_stores = of_detailed * scattered_[1];
  for (const auto& [reach, count] : scattered_by_reach_)
    f.span_bits += std::log2(reach->end == 0 ? 1 : reach->bytes()) * count / (scattered_[0] + scattered_[1]);
  f.colliding_part = ratio(collisions_, atomics_);
  return f;
}

}  // namespace elastic::tracer
