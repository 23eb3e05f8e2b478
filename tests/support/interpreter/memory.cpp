#include "tests/support/interpreter/memory.h"

#include "support/text.h"
#include "tests/support/interpreter/outcome.h"

namespace elastic::interpreter {
namespace {

constexpr std::uint64_t kSpacing = std::uint64_t{1} << 34;

// Allocations start just below a multiple of 2^32, so that address arithmetic that loses a carry goes wrong.
constexpr std::uint64_t kFirstAddress = (std::uint64_t{1} << 40) - 256;

}  // namespace

std::uint64_t Memory::allocate(std::size_t bytes) {
  allocations_.emplace_back(bytes);
  return kFirstAddress + (allocations_.size() - 1) * kSpacing;
}

std::span<std::uint8_t> Memory::at(std::uint64_t address, std::size_t bytes) {
  const std::uint64_t distance = address - kFirstAddress;
  if (distance / kSpacing >= allocations_.size()) {
    throw Outcome{Ending::bad_access, concat("global address ", address, " is in no allocation")};
  }
  return part_of(allocations_[distance / kSpacing], distance % kSpacing, bytes, "global");
}

std::span<std::uint8_t> part_of(Bytes& whole, std::uint64_t offset, std::size_t bytes, const char* space) {
  if (offset > whole.size() || bytes > whole.size() - offset) {
    throw Outcome{Ending::bad_access, concat(space, " access of ", bytes, " bytes at offset ",
                                             static_cast<std::int64_t>(offset), " of ", whole.size())};
  }
  return {whole.data() + offset, bytes};
}

}  // namespace elastic::interpreter
