#include "predict/traffic.h"

#include "ptx/instruction_table.h"
#include "ptx/words.h"

namespace elastic::predict {

Traffic traffic_of(const ptx::Instruction& instruction) {
  using ptx::Role;
  const std::string_view operation = instruction.operation();
  if (ptx::is_one_of(operation, {"tex", "tld4"})) return Traffic::texture;
  if (ptx::is_one_of(operation, {"suld", "sust", "sured"})) return Traffic::surface;
  if (operation == "wmma" && !instruction.has(".mma")) return Traffic::fragment;
  // A tensor's copy has its size in a map that the host makes.
  if (operation == "cp" && instruction.has(".global") && instruction.has(".shared") && !instruction.has(".tensor")) {
    if (!instruction.has(".bulk")) return Traffic::copy_in;
    const bool ends_in_global = instruction.opcode.find(".global") < instruction.opcode.find(".shared");
    return ends_in_global ? Traffic::bulk_out : Traffic::bulk_in;
  }
  const Role role = ptx::meaning_of(instruction).role;
  return role == Role::load || role == Role::store || role == Role::atomic ? Traffic::plain : Traffic::none;
}

}  // namespace elastic::predict
