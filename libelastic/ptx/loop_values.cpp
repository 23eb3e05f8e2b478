#include "ptx/loop_values.h"

#include <algorithm>
#include <unordered_set>

#include "ptx/words.h"

namespace elastic::ptx {
namespace {

constexpr int kDeepest = 16;

}  // namespace

std::vector<const Step*> LoopValues::steps() {
  std::vector<const Step*> found;
  for (Index block = 0; block < flow_.exit() && spend(); ++block) {
    for (const Step& step : flow_.loop_of(block) == loop_ ? flow_.steps(block) : std::span<const Step>()) {
      if (spend()) found.push_back(&step);
    }
  }
  return found;
}

const Step* LoopValues::last_writer_before(const Step& user, Index reg) {
  for (const Step* step = &user; step != flow_.steps(flow_.block_of(user)).data() && spend();) {
    if (std::ranges::count(body_.writes(*--step), reg) != 0) return step;
  }
  return nullptr;
}

std::vector<const Step*> LoopValues::writers_of(const Value* value, const Step& user) {
  std::vector<const Step*> found;
  if (value == nullptr || !value->is_register()) return found;
  const Step* last = last_writer_before(user, value->reg());
  if (last != nullptr && (last->guard == kNone || last->guard == user.guard)) return {last};
  for (const Index writer : flow_.writers()[value->reg()]) {
    if (!spend()) break;
    if (contains(body_.steps[writer])) found.push_back(&body_.steps[writer]);
  }
  return found;
}

bool LoopValues::is_fixed(const Value* value, const Step& user) {
  // What is handed on from round to round has no end to its writers.
  if (value == nullptr || depth_ == kDeepest) return false;
  ++depth_;
  const bool is_fixed = std::ranges::all_of(writers_of(value, user), [&](const Step* writer) {
    const bool reads_no_memory = writer->meaning.role == Role::compute || writer->is("activemask") ||
                                 (writer->meaning.role == Role::load && writer->meaning.space == Space::parameter);
    const Value guard{.kind = writer->guard == kNone ? Value::Kind::other : Value::Kind::reg, .number = writer->guard};
    return reads_no_memory && this->is_fixed(&guard, *writer) &&
           std::ranges::all_of(body_.reads(*writer), [&](const Value& read) { return this->is_fixed(&read, *writer); });
  });
  --depth_;
  return is_fixed && spend();
}

std::optional<std::uint64_t> LoopValues::constant_of(const Value* value, const Step& user) {
  for (const Step* reader = &user; value != nullptr && value->is_register() && spend();) {
    const Step* writer = last_writer_before(*reader, value->reg());
    if (writer == nullptr || writer->guard != kNone) writer = flow_.only_writer(value->reg());
    value = writer == nullptr ? nullptr : body_.copied(*writer);
    reader = writer;
  }
  return value != nullptr && value->kind == Value::Kind::integer ? std::optional(value->number) : std::nullopt;
}

bool LoopValues::is_passed_between_runs(Index block) {
  const Index start = flow_.block_of(step_);
  std::unordered_set<Index> seen = {block};
  for (std::vector<Index> pending(block == start ? 0 : 1, start); !pending.empty();) {
    const std::span<const Index> successors = flow_.successors()[pending.back()];
    pending.pop_back();
    for (const Index next : successors) {
      if (next == start || !spend()) return false;
      if (flow_.loop_of(next) == loop_ && seen.insert(next).second) pending.push_back(next);
    }
  }
  return true;
}

bool LoopValues::ends_at_bound(const Accepts& accepts) {
  for (const Step* jump : steps()) {
    const Index block = flow_.block_of(*jump);
    if (jump != &flow_.steps(block).back() || flow_.successor_when(block, true) == kNone) continue;
    const bool leaves_if_true = flow_.loop_of(flow_.successor_when(block, true)) != loop_;
    if (!leaves_if_true && flow_.loop_of(flow_.successor_when(block, false)) == loop_) continue;
    const Step* test = last_writer_before(*jump, jump->guard);
    if (test == nullptr || test->meaning.arithmetic != Arithmetic::compare || test->guard != kNone ||
        test->instruction->operands.size() != 3 || body_.writes(*test).size() != 1)
      continue;
    const bool is_above = has_any(*test->instruction, {".gt", ".ge", ".hi", ".hs"});
    const bool is_strict = has_any(*test->instruction, {".gt", ".lt", ".hi", ".lo"});
    const std::size_t larger = is_above == leaves_if_true ? 1 : 2;
    const Value* bound = body_.operand(*test, 3 - larger);
    if (is_fixed(bound, *test) && accepts(*test, body_.operand(*test, larger), bound, is_strict == leaves_if_true) &&
        is_passed_between_runs(block))
      return spend();
  }
  return false;
}

}  // namespace elastic::ptx
