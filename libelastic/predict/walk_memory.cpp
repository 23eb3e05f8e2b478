#include <algorithm>

#include "predict/fragment.h"
#include "predict/operands.h"
#include "predict/walk.h"
#include "ptx/address_space.h"

namespace elastic::predict {
namespace {

using ptx::Role;
using ptx::Space;
using ptx::Step;
using ptx::Value;

constexpr std::uint64_t kLargestCopy = 16;
/// No SM has more shared memory.
constexpr std::uint64_t kLargestBulkCopy = 256 << 10;
constexpr std::uint32_t kChannelBytes = 4;
/// Among the operands: a copy's size, or a fragment's stride.
constexpr std::size_t kSizePlace = 2;

}  // namespace

// A fetch always gives four channels, of which a program reads those that its format has.
std::uint32_t Call::texel_bytes(const Step& step) const {
  if (step.is("tld4")) return kChannelBytes;
  std::span<const Index> written = routine_.body.writes(step);
  const bool tells_residency = !written.empty() && step.instruction->operands.front().kind == ptx::Operand::Kind::pair;
  if (tells_residency) written = written.first(written.size() - 1);
  const auto channels = std::ranges::count_if(written, [&](Index reg) { return routine_.is_read[reg]; });
  return kChannelBytes * static_cast<std::uint32_t>(std::clamp<std::ptrdiff_t>(channels, 1, 4));
}

// Only a row's integer index says where a texel lies. Otherwise each thread is taken to work around one of its own.
Estimate Call::texel_address(const Step& step, std::size_t place, const Access& image) const {
  const std::span<const Value> values = values_at(routine_.body, step, place);
  const Opcode& opcode = routine_.opcode_of(step);
  const bool is_surface = opcode.traffic == Traffic::surface;
  const bool has_index =
      values.size() == 2 && step.instruction->has(".1d") && (is_surface || opcode.source.kind != Type::Kind::other);

  Estimate address = has_index ? estimate_of(&values[1], {}) : walk_.launch.thread_number();
  const std::uint32_t scale = has_index && is_surface && step.instruction->has(".b") ? 1 : image.bytes;
  const Numbers indices = address.numbers;
  walk_.budget.spend(cost::kPass);
  address.numbers = Numbers::from([&](std::size_t thread) { return indices[thread] * scale; });
  address.spread = std::min(address.spread * scale, kUnbounded);
  address.array = image.address.array != 0 ? image.address.array : array_named(inside_address(step, place)->text);
  return address;
}

std::uint32_t Call::copied_bytes(const Step& step, const Visits& visits, std::uint64_t most) const {
  if (step.instruction->operands.size() <= kSizePlace) return 0;
  const Estimate size = estimate_of(step, kSizePlace);
  if (size.certainty != Certainty::known) return static_cast<std::uint32_t>(std::min(kPlaceholder, most));
  std::uint64_t bytes = 0;
  for (std::size_t thread = 0; thread < kSampledThreads; ++thread) {
    if (visits.threads[thread] != 0) bytes = std::max(bytes, size.numbers[thread]);
  }
  return static_cast<std::uint32_t>(std::min(bytes, most));
}

std::optional<Access> Call::fragment_access(const Step& step, std::size_t place, Access start) const {
  const std::optional<Fragment> fragment = fragment_of(*step.instruction);
  if (!fragment) return std::nullopt;
  const Estimate stride = step.instruction->operands.size() > kSizePlace
                              ? estimate_of(step, kSizePlace)
                              : Estimate{Certainty::known, fragment->line_elements};
  const Numbers starts = start.address.numbers;
  walk_.budget.spend(cost::kPass);
  start.address.numbers = Numbers::from([&](std::size_t thread) {
    return starts[thread] + fragment->offset_of(thread % kLanes, static_cast<std::uint32_t>(stride.numbers[thread]));
  });
  // All of a warp's threads must give the same address and stride, even where those are data.
  start.address.certainty = std::min(std::max(start.address.certainty, stride.certainty), Certainty::placeholder);
  if (!start.address.is_exact()) start.address.spread = kUnbounded;
  start.space = ptx::space_reached(routine_.body, routine_.flow, step, first_value(routine_.body, step, place));
  start.bytes = fragment->bytes_per_lane();
  return start;
}

std::optional<Access> Call::access_of(const Step& step, const Visits& visits) const {
  const Opcode& opcode = routine_.opcode_of(step);
  const bool stores = step.meaning.role == Role::store || opcode.traffic == Traffic::bulk_out ||
                      (opcode.traffic == Traffic::fragment && step.instruction->has(".store"));
  const std::size_t place = stores ? 0 : 1;
  const ptx::Operand* address = inside_address(step, place);
  if (address == nullptr) return std::nullopt;

  Access access{.role = stores ? Role::store : Role::load,
                .address = estimate_of(first_value(routine_.body, step, place), *address),
                .offset = static_cast<std::uint64_t>(address->offset),
                .bytes = opcode.element_bytes() * opcode.elements};
  if (step.meaning.role == Role::atomic || step.is("red") || step.is("sured")) access.role = Role::atomic;
  switch (opcode.traffic) {
    case Traffic::none:
    case Traffic::plain: access.space = ptx::space_reached(routine_.body, routine_.flow, step); break;
    case Traffic::texture: access.bytes = texel_bytes(step); [[fallthrough]];
    case Traffic::surface: access.address = texel_address(step, place, access); break;
    case Traffic::fragment: return fragment_access(step, place, std::move(access));
    case Traffic::copy_in: access.bytes = copied_bytes(step, visits, kLargestCopy); break;
    case Traffic::bulk_in:
    case Traffic::bulk_out:
      access.bytes = copied_bytes(step, visits, kLargestBulkCopy);
      if (access.address.is_exact() && access.address.numbers.are_equal()) break;
      // One thread copies for its block, so too few are sampled to show the array's ends.
      access.address.certainty = std::max(access.address.certainty, Certainty::placeholder);
      access.address.spread = kUnbounded;
      break;
  }
  return access;
}

Estimate Call::access_memory(const Step& step, const Visits& visits, Depth& depth) {
  const std::optional<Access> found = access_of(step, visits);
  if (!found) return data(true);
  const Access& access = *found;
  walk_.budget.spend(cost::kAccess);
  count_access(access, visits, walk_.counts);
  walk_.footprint.add(access, visits);
  if (walk_.trails.count(&step, access, visits, walk_.counts)) ++depth.chain.gathers;
  const auto idle = static_cast<std::size_t>(std::ranges::count(visits.threads, 0.0));
  walk_.working_threads = std::max(walk_.working_threads, static_cast<double>(kSampledThreads - idle));
  if (access.role != Role::store && (access.space == Space::global || access.space == Space::generic)) ++depth.loads;
  return data(access.address.differs_in_a_warp() || access.role == Role::atomic || access.space == Space::local);
}

}  // namespace elastic::predict
