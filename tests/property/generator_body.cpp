// The writer knows which threads reach each statement together, and writes only what is defined there: barriers where
// the whole block comes, warp operations where whole warps do. Threads that have exited do not count.

#include "tests/property/generator_body.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "support/text.h"
#include "tests/property/case.h"
#include "tests/property/generator_snippets.h"
#include "tests/property/id_condition.h"

namespace elastic::property {
namespace {

constexpr std::uint32_t kMaxDepth = 3;

class Writer {
 public:
  Writer(Random& random, const Features& features, const std::vector<Callee>& callees, const Callee* self)
      : random_(random), features_(features), callees_(callees), self_(self) {}

  std::string kernel_body() {
    emit(".reg .b32 %common; cvt.u32.u64 %common, %number;");
    emit(snippets::kValues, {"%common", "%thread"});
    if (features_.shared_memory) emit(snippets::kWriteTile, {"%v1"});
    // ptxas 13.0 crashes if it finds every call of a recursive function to be dead.
    if (features_.recursion) emit(snippets::kRecurse, {"%v0", "%v1"});
    statements(Spread::block, random_.between(4, 9));
    emit(snippets::kFoldValues);
    emit(snippets::kRecord, {"%v0"});
    emit(random_.pick({"END: ret;", "END: exit;"}));
    return declare_scratch() + text_;
  }

  std::string callee() {
    emit(self_->takes_registers ? snippets::kCalleeWithRegisters : snippets::kCalleeWithParameters, {self_->name});
    const std::string head = concat(std::exchange(text_, ""), read_ids(), find_own_word());
    emit(snippets::kValues, {"%common", "%own"});
    statements(self_->control, random_.between(1, 4));
    emit(snippets::kFoldValues);
    emit(self_->takes_registers ? "END: mov.u32 %result, %v0;" : "END: st.param.b32 [answer], %v0;");
    return concat(head, declare_scratch(), text_, "  ret;\n}\n");
  }

 private:
  std::string declare_scratch() const {
    const std::string count = concat('<', lines_ + 1, '>');
    return concat("  .reg .b32 %a", count, ", %b", count, ", %c", count, "; .reg .b64 %address", count,
                  "; .reg .pred %p", count, ", %q", count, ";\n");
  }

  std::string rename(std::string_view name) const {
    if (features_.reuses_registers) return std::string(name);
    if (name == "%p") return concat(name, condition_line_);
    const bool is_scratch = name == "%a" || name == "%b" || name == "%c" || name == "%q" || name == "%address";
    return is_scratch ? concat(name, lines_) : std::string(name);
  }

  void emit(std::string_view pattern, const std::vector<std::string>& blanks = {}) {
    ++lines_;
    text_.append(2 * (depth_ + 1), ' ');
    while (!pattern.empty()) {
      std::size_t length = pattern[0] == '#' ? 2 : 1;
      while (pattern[0] == '%' && length < pattern.size() && std::isalnum(pattern[length]) != 0) ++length;
      text_ += pattern[0] == '#' ? blanks.at(pattern[1] - '0') : rename(pattern.substr(0, length));
      pattern.remove_prefix(length);
    }
    text_ += '\n';
  }

  template <std::size_t Count>
  void emit_one(const std::array<std::string_view, Count>& patterns, const std::vector<std::string>& blanks) {
    emit(patterns[random_.below(Count)], blanks);
  }

  std::string new_name(std::string_view prefix) { return concat(prefix, names_++); }

  Spread spread_between(Spread low, Spread high) {
    return static_cast<Spread>(random_.between(static_cast<std::uint32_t>(low), static_cast<std::uint32_t>(high)));
  }

  std::string variable(Spread spread) { return concat('%', "uwv"[static_cast<int>(spread)], random_.below(2)); }
  std::string operand(Spread widest) { return variable(spread_between(Spread::block, widest)); }
  std::string own_variable() { return random_.one_in(3) ? "%h" : variable(Spread::thread); }

  /// Sets %p, which holds about once in `odds`, a power of two.
  void condition(Spread spread, std::uint32_t odds) {
    condition_line_ = lines_ + 1;
    if (spread == Spread::thread && random_.one_in(3)) return emit(write_id_condition(random_));
    if (spread == Spread::thread && random_.one_in(3)) {
      return emit_one(snippets::kConditionsByControl, {concat(random_.between(5, 40))});
    }
    emit("shr.u32 %a, #0, #1; and.b32 %a, %a, #2; setp.eq.u32 %p, %a, #2;",
         {spread == Spread::thread ? own_variable() : variable(spread), concat(random_.below(3)), concat(odds - 1)});
  }

  void arithmetic(Spread control) {
    const Spread spread = spread_between(control, Spread::thread);
    if (features_.recursion && random_.one_in(5)) return emit(snippets::kRecurse, {variable(spread), operand(spread)});
    emit_one(snippets::kArithmetic, {variable(spread), operand(spread), operand(spread)});
  }

  void hidden_divergence() {
    condition(Spread::thread, 2);
    emit(random_.pick({"@%p add.u32 %h, %h, #0;", "@!%p mov.u32 %h, #0;", "selp.b32 %h, 7, #0, %p;"}),
         {variable(Spread::block)});
  }

  void nested(Spread control) {
    ++depth_;
    if (random_.one_in(3)) emit("add.u32 %h, %h, 1;");
    statements(control, random_.between(1, 3));
    --depth_;
  }

  void branch(Spread control) {
    const Spread spread = spread_between(Spread::block, Spread::thread);
    const std::vector labels = {new_name("ELSE"), new_name("JOIN")};
    condition(spread, 2);
    emit("@%p bra #0;", labels);
    nested(std::max(control, spread));
    emit("bra #1; #0:", labels);
    if (random_.one_in(2)) nested(std::max(control, spread));
    emit("#1:", labels);
  }

  void indexed_branch(Spread control) {
    const Spread spread = spread_between(Spread::block, Spread::thread);
    const std::vector blanks = {new_name("SWITCH"), variable(spread)};
    emit("and.b32 %a, #1, 3;\n  #0: .branchtargets #0_A, #0_B, #0_END, #0_A;\n  brx.idx %a, #0;\n  #0_A:", blanks);
    nested(std::max(control, spread));
    emit("#0_B:", blanks);
    nested(std::max(control, spread));
    emit("#0_END:", blanks);
  }

  // Every loop has the same names, in a scope of its own.
  void loop(Spread control) {
    const Spread spread = spread_between(Spread::block, Spread::thread);
    emit("{ .reg .b32 %trips; and.b32 %trips, #0, 3; AGAIN:", {variable(spread)});
    nested(std::max(control, spread));
    if (random_.one_in(3)) {
      condition(spread, 4);
      emit("@%p bra DONE;");
    }
    emit("sub.s32 %trips, %trips, 1; setp.gt.s32 %q, %trips, 0; @%q bra AGAIN; DONE: }");
  }

  void early_return(Spread control) {
    // Threads that return from a callee live on, so they may do so only where that leaves nobody waiting.
    const bool exits = !self_ || random_.one_in(8);
    const Spread widest = exits ? features_.widest_return : self_->control;
    if (control > widest) return;
    condition(random_.one_in(2) ? widest : Spread::block, 4);
    if (!exits) return emit("@%p bra END;");
    if (self_) return emit("@%p exit;");
    if (random_.one_in(2)) return emit(random_.pick({"@%p ret;", "@%p exit;", "@%p bra END;"}));
    emit(concat("@!%p bra #1; ", snippets::kRecord, " ret; #1:"), {operand(Spread::thread), new_name("STAY")});
  }

  void call(Spread control) {
    if (callees_.empty()) return;
    const Callee& callee = callees_[random_.below(callees_.size())];
    if (control > callee.control) return;
    emit(callee.takes_registers ? snippets::kCallWithRegisters : snippets::kCallWithParameters,
         {callee.name, variable(Spread::block), own_variable()});
  }

  void meet_in_block() {
    if (!features_.shared_memory || random_.one_in(3)) return emit_one(snippets::kBarriers, {operand(Spread::thread)});
    if (random_.one_in(2)) emit(concat("bar.sync 0; ", snippets::kWriteTile), {operand(Spread::thread)});
    const Spread spread = spread_between(Spread::block, Spread::thread);
    emit(snippets::kReadTile, {variable(spread), variable(spread)});
  }

  void vote_among_some() {
    const std::string voters = new_name("voters");
    condition(Spread::thread, 2);
    emit(snippets::kChooseVoters, {voters});
    if (random_.one_in(2)) early_return(Spread::thread);
    emit(snippets::kVoteAmongChosen, {voters});
  }

  void meet_in_warp() {
    if (random_.one_in(5)) return vote_among_some();
    if (features_.architecture >= 80 && random_.one_in(5)) return emit(snippets::kWarpSum, {operand(Spread::thread)});
    emit_one(snippets::kWarpOperations, {operand(Spread::thread), concat(random_.between(1, 31))});
  }

  void cooperate(Spread control) {
    const bool in_block = features_.barriers && control == Spread::block;
    const bool in_warp = features_.warp_operations && control <= Spread::warp;
    if (in_block && (!in_warp || random_.one_in(2))) return meet_in_block();
    if (in_warp) return meet_in_warp();
    arithmetic(control);
  }

  void statement(Spread control) {
    switch (random_.below(depth_ < kMaxDepth ? 19 : 14)) {
      case 0:
      case 1:
      case 2: return arithmetic(control);
      case 3: return hidden_divergence();
      case 4: return emit_one(snippets::kPrivateMemory, {own_variable(), operand(Spread::thread)});
      case 5: return emit_one(snippets::kAtomics, {operand(Spread::thread)});
      case 6: return emit(snippets::kRecord, {operand(Spread::thread)});
      case 7:
      case 8: return early_return(control);
      case 9: return call(control);
      case 14:
      case 15: return branch(control);
      case 16:
      case 17: return loop(control);
      case 18: return indexed_branch(control);
      default: return cooperate(control);
    }
  }

  void statements(Spread control, std::uint32_t count) {
    while (count-- > 0) statement(control);
  }

  Random& random_;
  const Features& features_;
  const std::vector<Callee>& callees_;
  const Callee* self_;
  std::string text_;
  std::uint32_t depth_ = 0;
  std::uint32_t names_ = 0;
  std::uint32_t lines_ = 0;
  std::uint32_t condition_line_ = 0;
};

}  // namespace

std::string write_kernel_body(Random& random, const Features& features, const std::vector<Callee>& callees) {
  return Writer(random, features, callees, nullptr).kernel_body();
}

std::string write_callee(Random& random, const Features& features, const std::vector<Callee>& callees,
                         const Callee& callee) {
  return Writer(random, features, callees, &callee).callee();
}

}  // namespace elastic::property
