#include "analyse/dependences.h"

#include <algorithm>

namespace elastic::tracer {
namespace {

using Times = Dependences::Times;

constexpr std::array<std::size_t, Dependences::operations> kWindows = {32, 64, 128, 256, 256, 256};
constexpr Address kWordBytes = 4;
constexpr std::uint32_t kLoadCycles = 5;
// On a GPU, as so many dependent multiply-adds.
constexpr std::uint32_t kCachedLoadOperations = 6;
constexpr std::uint32_t kSpecialOperations = 6;

void raise(Times& times, const Times& least) {
  for (std::size_t each = 0; each < times.size(); ++each) times[each] = std::max(times[each], least[each]);
}

/// A port gives each thread its own counters, and keeps its own variables in registers.
std::uint32_t operations_of(const Instruction& instruction) {
  if (instruction.kind == Kind::special) return kSpecialOperations;
  return instruction.kind == Kind::move || instruction.is_counting ? 0 : 1;
}

}  // namespace

Dependences::Store& Dependences::store_at(Address address) {
  const Address word = address / kWordBytes;
  return stores_[(word ^ word / stores_.size()) % stores_.size()];
}

void Dependences::add(const Instruction& instruction, const Traffic& traffic) {
  Times ready = floor_;
  for (std::size_t machine = 0; machine < kWindows.size(); ++machine)
    ready[machine] = retired_[(count_ - kWindows[machine]) % kLargestWindow][machine];
  for (const Register source : instruction.sources) raise(ready, registers_[source]);
  // A load waits for its address, and not for the operation's other operand.
  Times loaded{};
  for (const MemoryOperand& operand : instruction.memory) {
    for (const Register part : {operand.base, operand.index}) {
      if (operand.reads && part != kNoRegister) raise(loaded, registers_[part]);
    }
  }
  for (const Address address : traffic.loaded) {
    if (const Store& store = store_at(address); store.word == address / kWordBytes) raise(loaded, store.ready);
  }
  if (traffic.loaded.count != 0) {
    raise(loaded, floor_);
    loaded[misses] = std::max(loaded[misses], retired_[count_ % kLargestWindow][misses]) + traffic.is_scattered;
    loaded[cycles] += kLoadCycles;
    loaded[loads] += traffic.misses;
    loaded[operations] += traffic.loads_shared && !traffic.misses ? kCachedLoadOperations : 0;
    raise(ready, loaded);
  }
  for (const Machine machine : {of_32, of_64, of_128, of_256}) ++ready[machine];
  ready[cycles] += instruction.cycles;
  ready[operations] += operations_of(instruction);

  for (const Register target : instruction.targets) registers_[target] = ready;
  for (const Address address : traffic.stored) store_at(address) = {address / kWordBytes, ready};
  raise(ready, now());
  retired_[count_++ % kLargestWindow] = ready;
}

void Dependences::end_chains() {
  for (const Machine machine : {operations, loads}) floor_[machine] = now()[machine];
}

}  // namespace elastic::tracer
