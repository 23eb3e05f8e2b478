#include "ptx/address_space.h"

#include <algorithm>

namespace elastic::ptx {
namespace {

class AddressTrace {
 public:
  AddressTrace(const Body& body, const ControlFlow& flow, Space space) : body_(body), flow_(flow), space_(space) {}

  bool always_points_there(const Value* address) {
    if (address == nullptr || !address->is_register()) return false;
    const Index reg = address->reg();
    // A pointer that is stepped in a loop stays where its other writes put it.
    if (std::ranges::count(path_, reg) > 0) return true;
    const std::span<const Index> writers = flow_.writers()[reg];
    if (writers.empty() || flow_.is_parameter(reg)) return false;
    path_.push_back(reg);
    const bool holds =
        std::ranges::all_of(writers, [this](Index step) { return --budget_ > 0 && yields_pointer(body_.steps[step]); });
    path_.pop_back();
    return holds;
  }

 private:
  bool yields_pointer(const Step& step) {
    const auto operand_points_there = [&](std::size_t place) {
      return always_points_there(body_.operand(step, place));
    };
    if (step.is("cvta")) return step.meaning.space == space_ && !step.instruction->has(".to");
    if (step.is("add")) return operand_points_there(1) || operand_points_there(2);
    if (step.is("selp")) return operand_points_there(1) && operand_points_there(2);
    if (step.is("mad")) return operand_points_there(3);
    return always_points_there(body_.copied(step));
  }

  const Body& body_;
  const ControlFlow& flow_;
  Space space_;
  std::vector<Index> path_;
  int budget_ = 32;  ///< Bounds both the recursion and the work for one access.
};

}  // namespace

Space space_reached(const Body& body, const ControlFlow& flow, const Step& access) {
  return space_reached(body, flow, access, body.base_address(access));
}

Space space_reached(const Body& body, const ControlFlow& flow, const Step& access, const Value* base) {
  if (access.meaning.space != Space::generic || base == nullptr) return access.meaning.space;
  if (base->kind == Value::Kind::address) return static_cast<Space>(base->number);
  for (const Space space : {Space::shared, Space::local, Space::global}) {
    if (AddressTrace(body, flow, space).always_points_there(base)) return space;
  }
  return Space::generic;
}

}  // namespace elastic::ptx
