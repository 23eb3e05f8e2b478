#include "sass/routines.h"

#include <algorithm>
#include <optional>
#include <set>

namespace elastic::sass {
namespace {

constexpr int kDeepestCall = 64;
/// Routines may share code, but not so much that the work becomes quadratic.
constexpr std::size_t kMostVisitsOfAnInstruction = 4;

using Places = std::vector<std::uint32_t>;

/// Each entry has the branch's offset, a word that is 0, the number of targets, and their offsets.
std::map<std::uint32_t, Places> tables_of(const Kernel& kernel) {
  const Places words = words_of(kernel.attributes, Name::branch_targets);
  std::map<std::uint32_t, Places> tables;
  for (std::size_t at = 0; at + 3 <= words.size() && words[at + 2] <= words.size() - at - 3; at += 3 + words[at + 2]) {
    for (const std::uint32_t offset : std::span(words).subspan(at + 3, words[at + 2]))
      tables[words[at] / sizeof(Word)].push_back(offset / sizeof(Word));
  }
  return tables;
}

class Finder {
 public:
  Finder(const Kernel& kernel, std::span<const Instruction> code, bool system_calls_return)
      : code_(code),
        entries_(kernel.routines.begin(), kernel.routines.end()),
        tables_(tables_of(kernel)),
        system_calls_return_(system_calls_return),
        room_(kMostVisitsOfAnInstruction * code.size()) {}

  Result<Routines> find() && {
    if (const Result<std::uint32_t> kernel = add_routine(0, 0); !kernel) return kernel.error();
    return std::move(routines_);
  }

 private:
  std::uint32_t target_of(std::uint32_t at) const {
    return static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(at + 1 + distance_of(code_[at].word), 0, std::ssize(code_)));
  }
  /// The compiler also makes long jumps with calls.
  bool is_call(std::uint32_t at) const { return code_[at].kind() == Kind::call && entries_.contains(target_of(at)); }

  bool ends_block(std::uint32_t at) const {
    return code_[at].is_jump() && !is_call(at) && !(code_[at].kind() == Kind::system_call && system_calls_return_);
  }

  std::optional<Places> targets_of(std::uint32_t at) const {
    const Kind kind = code_[at].kind();
    if (kind == Kind::branch || kind == Kind::call) return Places{target_of(at)};
    if (kind != Kind::indirect_branch) return Places{};
    return tables_.contains(at) ? std::optional(tables_.at(at)) : std::nullopt;
  }

  /// Where the blocks that the entry reaches begin.
  Result<std::set<std::uint32_t>> starts_from(std::uint32_t entry) {
    std::set<std::uint32_t> starts = {entry};
    std::vector<bool> is_seen(code_.size());
    for (Places pending = {entry}; !pending.empty();) {
      std::uint32_t at = pending.back();
      pending.pop_back();
      for (; at < code_.size() && !is_seen[at] && !ends_block(at) && room_ > 0; ++at, --room_) is_seen[at] = true;
      if (at >= code_.size() || room_ == 0) return Error{"a jump leads out of its code"};
      if (is_seen[at]) continue;
      is_seen[at] = true;
      std::optional<Places> next = targets_of(at);
      if (!next) return Error{"a branch has no list of targets"};
      if (code_[at].is_conditional()) next->push_back(at + 1);
      for (const std::uint32_t start : *next) {
        if (starts.insert(start).second) pending.push_back(start);
      }
    }
    return starts;
  }

  Result<std::uint32_t> add_routine(std::uint32_t entry, int depth) {
    if (const auto known = places_.find(entry); known != places_.end()) return known->second;
    if (depth == kDeepestCall) return Error{"a function is recursive"};
    const auto found = starts_from(entry);
    if (!found) return found.error();
    const Places starts(found->begin(), found->end());
    const auto block_at = [&](std::uint32_t at) {
      return static_cast<std::uint32_t>(std::ranges::lower_bound(starts, at) - starts.begin());
    };
    Routine routine{.entry = block_at(entry)};
    for (std::size_t index = 0; index < starts.size(); ++index) {
      std::uint32_t last = starts[index];
      while (!ends_block(last) && (index + 1 == starts.size() || last + 1 < starts[index + 1])) ++last;
      Block& block = routine.blocks.emplace_back(Block{starts[index], last + 1});
      block.goes_on = !ends_block(last) || code_[last].is_conditional();
      for (const std::uint32_t target : ends_block(last) ? targets_of(last).value_or(Places{}) : Places{})
        block.targets.push_back(block_at(target));
      if (entry == 0 && code_[last].kind() == Kind::leave_routine) return Error{"a function has no symbol"};
      for (std::uint32_t at = block.first; at < block.end; ++at) {
        if (!is_call(at)) continue;
        const Result<std::uint32_t> callee = add_routine(target_of(at), depth + 1);
        if (!callee) return callee;
        routines_.called[at] = *callee;
      }
    }
    routines_.all.push_back(std::move(routine));
    return places_[entry] = static_cast<std::uint32_t>(routines_.all.size() - 1);
  }

  std::span<const Instruction> code_;
  const std::set<std::uint32_t> entries_;
  const std::map<std::uint32_t, Places> tables_;
  const bool system_calls_return_;
  std::size_t room_;
  std::map<std::uint32_t, std::uint32_t> places_;  ///< By entry.
  Routines routines_;
};

}  // namespace

Result<Routines> find_routines(const Kernel& kernel, std::span<const Instruction> code, bool system_calls_return) {
  return Finder(kernel, code, system_calls_return).find();
}

}  // namespace elastic::sass
