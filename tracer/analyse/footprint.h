#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>

#include "emulate/mappings.h"
#include "predict/counts.h"

namespace elastic::tracer {

/// The memory that sampled threads read and write, and from it what their whole team does. An array is a run
/// of addresses that the same instructions range over.
class Footprint {
 public:
  /// What one operand of one instruction reached within one mapping.
  struct Reach : Range {
    const Mapping* mapping = nullptr;
    /// That no earlier access touched: by the first thread of each run of neighbours, and by the others.
    std::array<double, 2> new_lines{};
    Reach* next = nullptr;  ///< Of the same operand.
    Address page = 0;
    std::array<std::uint64_t, 2>* lines_of_page = nullptr;
  };

  /// How the sampled threads stand for the team.
  struct Coverage {
    std::array<double, 2> threads{};  ///< As in `new_lines`.
    double team = 0;
    bool has_both_ends = false;  ///< The team's first and last thread ran to their end.
  };

  struct Totals {
    double touched_bytes = 0;
    double spanned_bytes = 0;
    double arrays = 0;
  };

  explicit Footprint(const Mappings& mappings) : mappings_(mappings) {}

  /// `reach` starts as null for each operand, and is kept. Returns false for memory that the region itself has mapped.
  bool add(Reach*& reach, bool writes, Address address, Address bytes, bool follows_neighbour) {
    if ((reach == nullptr || !reach->mapping->holds(address)) && !turn_to(reach, writes, address)) return false;
    if (reach->page != address / kPageBytes) reach->lines_of_page = &lines_by_page_[reach->page = address / kPageBytes];
    auto& lines = *reach->lines_of_page;
    const std::uint64_t line = std::uint64_t{1} << (address % kPageBytes / predict::kLineBytes);
    // What the region has made itself is no input.
    if (!writes && (lines[1] & ~lines[0] & line) != 0) return true;
    reach->start = std::min(reach->start, address);
    reach->end = std::max(reach->end, address + bytes);
    if ((lines[writes] & line) == 0) ++reach->new_lines[follows_neighbour];
    lines[writes] |= line;
    return true;
  }

  Totals totals(bool writes, const Coverage& coverage) const;

 private:
  bool turn_to(Reach*& reach, bool writes, Address address);

  const Mappings& mappings_;
  std::array<std::deque<Reach>, 2> reaches_;
  std::unordered_map<Address, std::array<std::uint64_t, 2>> lines_by_page_;  ///< Read and written.
};

}  // namespace elastic::tracer
