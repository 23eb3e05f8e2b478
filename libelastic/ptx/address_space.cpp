#include "ptx/address_space.h"

#include <algorithm>
#include <bit>

namespace elastic::ptx {
namespace {

Targets all_of_space(Space space) {
  switch (space) {
    case Space::global: return target::kGlobal;
    case Space::shared: return target::kShared;
    case Space::local: return target::kLocal;
    case Space::constant:
    case Space::parameter: return target::kReadOnly;
    case Space::generic: break;
  }
  return target::kAnywhere;
}

/// An instruction's space counts for more than where its address came from.
Targets within(Space space, Targets traced) {
  const Targets all = all_of_space(space);
  return (traced & ~all) == 0 && traced != 0 ? traced : all;
}

class AddressTrace {
 public:
  AddressTrace(const Body& body, const ControlFlow& flow) : body_(body), flow_(flow) {}

  Targets of_value(const Value* address) {
    if (address != nullptr && address->kind == Value::Kind::address) return of_variable(*address);
    if (address == nullptr || !address->is_register()) return target::kAnywhere;
    const Index reg = address->reg();
    // A pointer that is stepped in a loop stays where its other writes put it.
    if (std::ranges::count(path_, reg) > 0) return 0;
    const std::span<const Index> writers = flow_.writers()[reg];
    if (writers.empty() || flow_.is_parameter(reg)) return target::kAnywhere;
    path_.push_back(reg);
    Targets targets = 0;
    for (auto writer = writers.begin(); writer != writers.end() && targets != target::kAnywhere; ++writer)
      targets |= of_result(body_.steps[*writer]);
    path_.pop_back();
    return targets;
  }

 private:
  static Targets of_variable(const Value& address) {
    const auto space = static_cast<Space>(address.number);
    if (space != Space::shared) return all_of_space(space);
    return Targets{1} << (std::countr_zero(target::kShared) + address.array % std::popcount(target::kShared));
  }

  Targets of_result(const Step& step) {
    if (--budget_ <= 0) return target::kAnywhere;
    const auto of_operand = [&](std::size_t place) { return of_value(body_.operand(step, place)); };
    if (step.is("cvta")) {
      const Space space = step.meaning.space;
      return space == Space::shared ? within(space, of_operand(1)) : all_of_space(space);
    }
    if (step.is("add")) {
      const Targets first = of_operand(1);
      return first != target::kAnywhere ? first : of_operand(2);
    }
    if (step.is("selp")) return of_operand(1) | of_operand(2);
    if (step.is("mad")) return of_operand(3);
    return step.meaning.arithmetic == Arithmetic::convert ? of_operand(1) : of_value(body_.copied(step));
  }

  const Body& body_;
  const ControlFlow& flow_;
  std::vector<Index> path_;
  int budget_ = 32;  ///< Bounds both the recursion and the work for one access.
};

}  // namespace

Targets targets_of(const Body& body, const ControlFlow& flow, const Step& access) {
  const Space space = access.meaning.space;
  if (space != Space::generic && space != Space::shared) return all_of_space(space);
  return within(space, AddressTrace(body, flow).of_value(body.base_address(access)));
}

Space space_reached(const Body& body, const ControlFlow& flow, const Step& access) {
  return space_reached(body, flow, access, body.base_address(access));
}

Space space_reached(const Body& body, const ControlFlow& flow, const Step& access, const Value* base) {
  if (access.meaning.space != Space::generic || base == nullptr) return access.meaning.space;
  if (base->kind == Value::Kind::address) return static_cast<Space>(base->number);
  const Targets targets = AddressTrace(body, flow).of_value(base);
  for (const Space space : {Space::shared, Space::local, Space::global}) {
    if ((targets & ~all_of_space(space)) == 0) return space;
  }
  return Space::generic;
}

}  // namespace elastic::ptx
