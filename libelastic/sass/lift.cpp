#include "sass/lift.h"

#include <algorithm>
#include <string>

#include "sass/arithmetic.h"
#include "sass/likeness.h"
#include "sass/values.h"
#include "support/text.h"

namespace elastic::sass {
namespace {

using Operands = std::vector<ptx::Operand>;
using Shape = ptx::Operand::Kind;

ptx::Operand named(std::string text) { return {.text = std::move(text)}; }
ptx::Operand literal(std::int64_t number) { return {.kind = Shape::literal, .text = std::to_string(number)}; }
ptx::Operand value_named(Values::Number value) {
  return value == Values::kNone ? literal(0) : named("%r" + std::to_string(value));
}
ptx::Operand group(Shape shape, Operands parts) { return {.kind = shape, .parts = std::move(parts)}; }
std::string label_of(std::uint32_t block) { return "b" + std::to_string(block); }
std::string name_of_routine(std::size_t index) { return "%f" + std::to_string(index); }

template <class... Some>
Operands list_of(Some&&... some) {
  Operands operands;
  operands.reserve(sizeof...(some) + 2);
  (operands.push_back(std::forward<Some>(some)), ...);
  return operands;
}

class Lifter {
 public:
  Lifter(const Decoder& decoder, std::span<const Instruction> code, const Routines& routines,
         std::span<const Interface> callees)
      : decoder_(decoder),
        code_(code),
        routines_(routines),
        routine_(routines.all[callees.size()]),
        values_(code, routines, callees),
        spare_(values_.count()) {
    function_.is_kernel = &routine_ == &routines.all.back();
    function_.name = name_of_routine(callees.size());
    function_.is_defined = true;
  }

  const Interface& interface() const { return values_.interface(); }

  ptx::Function lift() {
    function_.body.emplace_back(ptx::Variable{.space = ".reg", .type = ".b32", .name = "%r"});
    values_.enter(routine_.entry);
    for (const Register reg : interface().arguments) {
      function_.parameters.push_back({.space = ".reg", .type = ".b32", .name = concat("in", reg, '_')});
      add("mov.b32", list_of(read(reg), named(function_.parameters.back().name)));
    }
    for (const Register reg : interface().results)
      function_.results.push_back({.space = ".reg", .type = ".b32", .name = concat("out", reg, '_')});
    if (routine_.entry != 0) add("bra", list_of(named(label_of(routine_.entry))));
    for (std::uint32_t index = 0; index < routine_.blocks.size(); ++index) {
      block_ = &routine_.blocks[index];
      values_.enter(index);
      has_long_swap_ = false;
      function_.body.emplace_back(ptx::Label{label_of(index)});
      for (at_ = block_->first; at_ < block_->end; ++at_) {
        if (values_.is_needed(at_)) add_instruction(code_[at_]);
      }
    }
    std::get<ptx::Variable>(function_.body.front()).range = spare_ + 1;
    return std::move(function_);
  }

 private:
  ptx::Operand read(Register reg) { return value_named(values_.in(reg)); }
  ptx::Operand spare() { return value_named(spare_++); }

  ptx::Operand read(const Operand& operand) {
    if (operand.count == 0) return literal(static_cast<std::int32_t>(operand.number));
    ptx::Operand value = read(operand.first);
    value.negated = operand.is_negated && operand.first >= kFirstPredicate;
    return value;
  }

  void read_all(std::span<const Operand> operands, Operands& into) {
    for (const Operand& operand : operands) operand.for_each_register([&](Register reg) { into.push_back(read(reg)); });
  }

  /// After the instruction's reads.
  Operands write_all() {
    Operands written;
    values_.for_each_write(at_, [&](Register reg) {
      const Values::Number old = values_.in(reg);
      const Values::Number value = values_.write(reg);
      written.push_back(value_named(value));
      if (values_.keeps_old_values(at_) && old != Values::kNone && old != value)
        function_.body.emplace_back(
            ptx::Instruction{.opcode = "mov.b32", .operands = list_of(written.back(), value_named(old))});
    });
    return written;
  }

  void add(std::string_view opcode, Operands operands) {
    function_.body.emplace_back(
        ptx::Instruction{guard_.text, guard_.negated, std::string(opcode), std::move(operands)});
  }

  void add(std::string_view opcode, Operands written, Operands sources) {
    sources.insert(sources.begin(),
                   written.size() == 1 ? std::move(written[0]) : group(Shape::vector, std::move(written)));
    add(opcode, std::move(sources));
  }

  /// What is never run, or is run by chance, gets a predicate of which nothing is known but that all threads agree.
  void set_guard(const Instruction& instruction) {
    guard_ = {};
    if (!instruction.is_conditional()) return;
    Operands conditions;
    const Operand& guard = instruction.guard;
    if (guard.count != 0) conditions.push_back(read(guard));
    Instruction unguarded = instruction;
    unguarded.guard = {};
    if (conditions.empty() || unguarded.is_conditional()) {
      read_all(std::span(instruction.reads)
                   .first(instruction.kind() == Kind::branch ? 2
                          : instruction.is_jump()            ? 1
                                                             : 0),
               conditions);
      ptx::Operand both = spare();
      add("lop3.pred", list_of(both), std::move(conditions));
      conditions = list_of(std::move(both));
    }
    guard_ = std::move(conditions[0]);
  }

  void add_instruction(const Instruction& instruction) {
    set_guard(instruction);
    if (is_access(instruction)) return add_access(instruction);
    switch (instruction.kind()) {
      case Kind::special: return add_special(decoder_.special_register_of(instruction.word).value_or("unknown"));
      case Kind::constant: return add_constant(instruction);
      case Kind::barrier: return add_barrier(instruction);
      case Kind::warp_sync:
        return add("bar.warp.sync",
                   list_of(instruction.reads[1].count == 0 ? literal(-1) : read(instruction.reads[1])));
      default: return instruction.is_jump() ? add_jump(instruction) : add_operation(instruction);
    }
  }

  /// In halves, as the search for retries follows each half of a swap by itself.
  void add_long_equality(const Instruction& instruction) {
    const bool is_equal = tests_for_equal(instruction);
    Operands halves = list_of(spare(), read(instruction.reads[3]));
    add(is_equal ? "setp.eq.b32" : "setp.ne.b32",
        list_of(halves[0], read(instruction.reads[0]), read(instruction.reads[1])));
    add(is_equal ? "and.pred" : "or.pred", write_all(), std::move(halves));
  }

  void add_operation(const Instruction& instruction) {
    if (has_long_swap_ && ends_long_equality(instruction) && instruction.writes[1].count == 0)
      return add_long_equality(instruction);
    Operands sources;
    read_all(instruction.reads, sources);
    const std::vector<Arithmetic> chain =
        instruction.writes[0].count == 0 ? std::vector<Arithmetic>() : arithmetic_of(instruction);
    std::vector<Operands> links;
    for (const Arithmetic& link : chain) {
      links.emplace_back();
      for (const Operand& operand : link.operands) links.back().push_back(read(operand));
    }
    Operands written = write_all();

    for (std::size_t i = 0; i < chain.size(); ++i) {
      ptx::Operand result = i + 1 == chain.size() ? written[0] : spare();
      if (i + 1 < chain.size()) links[i + 1].insert(links[i + 1].begin(), result);
      add(chain[i].opcode, list_of(std::move(result)), std::move(links[i]));
    }
    if (!chain.empty()) written.erase(written.begin());
    if (!chain.empty() && written.empty()) return;
    const bool gives_only_predicates = instruction.kind() == Kind::logic && instruction.writes[0].count == 0;
    const bool is_ballot_of_all = instruction.operation->like == "vote" && sources.empty();
    add(gives_only_predicates ? "lop3.pred"
        : is_ballot_of_all    ? "activemask"
                              : opcode_like(instruction),
        std::move(written), std::move(sources));
  }

  void add_special(std::string_view like) {
    for (ptx::Operand& target : write_all()) {
      const bool is_named = !like.empty() && like != "0";
      add(like.empty() ? "fma" : "mov.b32",
          list_of(std::move(target), is_named ? named(std::string(like)) : literal(0)));
    }
  }

  void add_constant(const Instruction& instruction) {
    const auto offset = static_cast<std::int64_t>(instruction.word[field::kConstantOffset]);
    const bool is_of_launch = instruction.word[field::kConstantBank] == bank::kLaunch;
    Operands address =
        list_of(literal(static_cast<std::int64_t>(instruction.word[field::kConstantBank] << 16) + offset));
    read_all(instruction.reads, address);
    const bool is_before_parameters =
        is_of_launch && address.size() == 1 && offset < decoder_.architecture().parameters_offset;
    if (!is_before_parameters) {
      // The analyses tell arrays apart by the parameters that point to them.
      const bool may_point = offset % 8 == 0 || address.size() > 1;
      return add(may_point ? "ld.param.b64" : "ld.param.b32", write_all(),
                 list_of(group(Shape::address, std::move(address))));
    }
    std::int64_t at = offset;
    for (ptx::Operand& target : write_all()) {
      const std::string_view like = decoder_.launch_constant_at(std::exchange(at, at + 4)).value_or("unknown");
      add(like.empty() ? "fma" : "mov.b32",
          list_of(std::move(target), like.empty() ? literal(0) : named(std::string(like))));
    }
  }

  void add_access(const Instruction& instruction) {
    const auto& [base, uniform_part, data, more_data, unused, unused_too] = instruction.reads;
    // The analyses follow an address's lower half. What else it depends on comes last.
    ptx::Operand address = read(base.count != 0 ? base : uniform_part);
    address.offset = static_cast<std::int32_t>(instruction.word[field::kAddressOffset] << 8) >> 8;
    const bool is_sum = base.count != 0 && uniform_part.count != 0 && !has_descriptor(instruction);
    Operands sources = list_of(
        group(Shape::address, is_sum ? list_of(std::move(address), read(uniform_part)) : list_of(std::move(address))));
    const bool is_swap = instruction.kind() == Kind::swap;
    if (instruction.kind() != Kind::load && values_.needs_data(at_)) {
      sources.push_back(read(data));
      if (is_swap) sources.push_back(read(more_data));
      if (data.count > 1 || more_data.count != 0) read_all(std::span(instruction.reads).subspan(2), sources);
    } else if (instruction.kind() == Kind::store) {
      sources.push_back(literal(0));
    }
    if (base.count > 1) read_all({&base, 1}, sources);

    Operands upper_half;
    if (is_swap && instruction.writes[0].count == 2 && data.count == 2 && values_.needs_data(at_)) {
      upper_half = sources;
      upper_half[1] = read(static_cast<Register>(data.first + 1));
    }

    Operands written = write_all();
    const std::string opcode = opcode_like(instruction);
    if (instruction.kind() == Kind::load) return add(opcode, std::move(written), std::move(sources));
    const bool has_result = instruction.writes[0].count != 0;
    ptx::Operand result = has_result ? written[0] : spare();
    if (has_result) written.erase(written.begin());
    // Its other results are the rest of a long one, or whether a generic address was global.
    ptx::Operand origin = has_result ? result : sources[0];
    if (opcode.starts_with("atom")) sources.insert(sources.begin(), std::move(result));
    add(opcode, std::move(sources));
    if (!upper_half.empty()) {
      has_long_swap_ = true;
      add(opcode, list_of(written[0]), std::move(upper_half));
      written.erase(written.begin());
    }
    if (!written.empty()) add("cvt", std::move(written), list_of(std::move(origin)));
  }

  void add_barrier(const Instruction& instruction) {
    Operands sources = list_of(literal(0));
    if (is_partial(instruction)) sources.push_back(literal(32));
    if (instruction.writes[0].count == 0) return add("bar.sync", std::move(sources));
    sources.push_back(read(instruction.reads[0]));
    add("bar.red", write_all(), std::move(sources));
  }

  void add_jump(const Instruction& instruction) {
    if (const Interface* callee = values_.callee_at(at_)) {
      Operands arguments;
      for (const Register reg : callee->arguments) arguments.push_back(read(reg));
      return add("call", list_of(group(Shape::list, write_all()), named(name_of_routine(routines_.called.at(at_))),
                                 group(Shape::list, std::move(arguments))));
    }
    switch (instruction.kind()) {
      case Kind::branch:
      case Kind::call: return add("bra", list_of(named(label_of(block_->targets[0]))));
      case Kind::indirect_branch: {
        std::string targets;
        for (const std::uint32_t target : block_->targets)
          targets += concat(targets.empty() ? "" : ", ", label_of(target));
        function_.body.emplace_back(ptx::Label{concat('t', at_)});
        function_.body.emplace_back(ptx::Directive{".branchtargets", targets});
        return add("brx.idx", list_of(read(instruction.reads[1]), named(concat('t', at_))));
      }
      case Kind::leave_routine:
        for (const Register reg : interface().results)
          add("mov.b32", list_of(named(concat("out", reg, '_')), read(reg)));
        return add("ret", {});
      case Kind::exit: return add("exit", {});
      default:
        // A system call that returns has no effect that the analyses look for.
        if (at_ + 1 == block_->end && (instruction.kind() == Kind::trap || !block_->goes_on)) add("trap", {});
    }
  }

  const Decoder& decoder_;
  std::span<const Instruction> code_;
  const Routines& routines_;
  const Routine& routine_;
  Values values_;
  Values::Number spare_;
  ptx::Function function_;

  const Block* block_ = nullptr;
  std::uint32_t at_ = 0;
  ptx::Operand guard_;
  bool has_long_swap_ = false;  ///< Earlier in the block.
};

}  // namespace

ptx::Module lift(const Decoder& decoder, std::span<const Instruction> code, const Routines& routines,
                 std::string_view name) {
  ptx::Module module{.version = 81, .targets = {concat("sm_", decoder.architecture().number)}, .address_size = 64};
  std::vector<Interface> interfaces;
  interfaces.reserve(routines.all.size());
  while (interfaces.size() < routines.all.size()) {
    Lifter lifter(decoder, code, routines, interfaces);
    module.items.emplace_back(lifter.lift());
    interfaces.push_back(lifter.interface());
  }
  if (module.items.empty()) module.items.emplace_back(ptx::Function{.is_kernel = true, .is_defined = true});
  std::get<ptx::Function>(module.items.back()).name = name;
  return module;
}

}  // namespace elastic::sass
