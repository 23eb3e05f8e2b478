// Prints the PTX of the patcher's stubs. They are what the PTX back end makes of a kernel that only hands its ids over,
// so both back ends follow one protocol.

#include <algorithm>
#include <iostream>

#include "ptx/parse.h"
#include "ptx/print.h"
#include "rewrite/rewrite.h"
#include "rewrite/snippet.h"
#include "rewrite/walk.h"
#include "sass/stub_marks.h"
#include "support/text.h"

namespace elastic::sass {
namespace {

using Body = std::vector<ptx::Statement>;

/// The place of the first instruction with this opcode and this operand.
Body::iterator find(Body& body, std::string_view opcode, std::string_view operand) {
  const auto found = std::ranges::find_if(body, [&, name = rewrite::expand(operand)](const ptx::Statement& statement) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    return instruction != nullptr && instruction->opcode == opcode &&
           (name.empty() || std::ranges::count(instruction->operands, name, &ptx::Operand::text) != 0);
  });
  if (found == body.end()) throw std::logic_error(concat("the rewritten kernel has no ", opcode));
  return found;
}

void insert_after(Body& body, Body::iterator place, std::string_view snippet) {
  const Body statements = rewrite::statements_of(snippet);
  body.insert(place + 1, statements.begin(), statements.end());
}

/// The target is one without clusters.
ptx::Function stub(std::string_view name, Mode mode) {
  const ptx::Module module =
      *ptx::parse(concat(".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry ", name, R"(() {
    .reg .b32 %x, %y, %z, %end, %zero;
    mov.u32 %zero, 0;
    mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; mov.u32 %z, %ctaid.z; mov.u32 %end, 0;
    st.volatile.shared.v4.u32 [%zero+)",
                         mark::kHandOver, "], {%x, %y, %z, %end}; trap; }"));
  ptx::Analysis analysis(module);
  ptx::Module rewritten = (*rewrite::rewrite(module, analysis.facts_of(*analysis.kernels().front()), {mode})).module;
  ptx::Function kernel = std::get<ptx::Function>(rewritten.items.back());
  kernel.directives.clear();
  // What follows the body is reached by no way that the assembler sees.
  std::get<ptx::Instruction>(*find(kernel.body, "trap", "")).opcode = "ret";
  if (mode == Mode::slice) return kernel;

  std::get<ptx::Instruction>(*find(kernel.body, "mov.u32", "%end")).operands[1] =
      rewrite::name_operand(rewrite::expand("%_end"));
  rewrite::for_each_instruction(kernel, [](ptx::Instruction& instruction) {
    rewrite::for_each_name(instruction, [](ptx::Operand& operand, bool) {
      if (operand.text == rewrite::expand("$_shared")) operand.text = mark::kSharedStart;
    });
  });
  return kernel;
}

/// It begins where the last block of a run has ended.
ptx::Function next_run() {
  ptx::Function kernel = stub("next_run", Mode::loop);
  insert_after(kernel.body, find(kernel.body, "bra.uni", "$_block"), "$_run_end:");
  insert_after(kernel.body, find(kernel.body, "add.u32", "%_control"), "bra.uni $_run_end;");
  return kernel;
}

}  // namespace
}  // namespace elastic::sass

int main() try {
  using namespace elastic;
  std::cout << ptx::print(
      {.version = 80,
       .targets = {"sm_80"},
       .address_size = 64,
       .items = {sass::stub("slice", Mode::slice), sass::stub("first_run", Mode::loop), sass::next_run()}});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
