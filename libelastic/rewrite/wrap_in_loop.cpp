// Afterwards the kernel is a worker: it runs its old body for each logical block of the tickets that its leader claims.
// Whatever ended a thread ends its part in the logical block. Only %elastic_cursor is live across the body.

#include <algorithm>
#include <bit>

#include "rewrite/control_words.h"
#include "rewrite/leader.h"
#include "rewrite/passes.h"
#include "rewrite/snippet.h"
#include "rewrite/walk.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::rewrite {
namespace {

constexpr std::uint32_t kBarriers = 16;
constexpr std::uint32_t kWarpSyncVersion = 60;

constexpr std::string_view kFindControl = R"(
  mov.u32 %_control, $_shared;
  ld.param.u32 %_end, [${record.control_offset}];
  add.u32 %_control, %_control, %_end;
)";

constexpr std::string_view kFindLeader = R"(
  mov.u32 %_a, %tid.x;
  mov.u32 %_b, %tid.y;
  or.b32 %_a, %_a, %_b;
  mov.u32 %_b, %tid.z;
  or.b32 %_a, %_a, %_b;
  setp.eq.u32 %_leads, %_a, 0;
)";

// Other threads skip the leader's code, and would carry these registers through the body if they were left unset.
constexpr std::string_view kClear = R"(
  mov.u32 %_first, 0;
  mov.u32 %_last, 0;
  mov.u32 %_run0, 0;
  mov.u32 %_run1, 0;
  mov.u32 %_run2, 0;
  mov.u32 %_run3, 0;
)";

constexpr std::string_view kPublish =
    "@%_leads st.shared.v4.u32 [%_control+${control.begin}], {%_run0, %_run1, %_run2, %_run3};";

constexpr std::string_view kBeforeBody = R"(
  .reg .b32 %_control, %_cursor, %_end, %_index, %_run<4>;
  .reg .pred %_leads, %_more;
  ${leader_registers}
  ${find_control}
  ${find_leader}
  ${clear}
  @!%_leads bra $_started;
  ${first_ticket}
  ${cut_run}
$_started:
  ${publish}
  ${second_entry}

$_ticket:
  bar.sync ${barrier};
  ${find_control}
  ld.shared.v2.u32 {%_cursor, %_end}, [%_control+${control.begin}];
  setp.lt.u32 %_more, %_cursor, %_end;
  @!%_more bra.uni $_leave;
  // All lanes hold the same value, and the assembler drops the shuffle. But it then carries less from ticket to ticket.
  shfl.sync.idx.b32 %_cursor, %_cursor, 0, 31, 0xffffffff;
$_block:
  .pragma "nounroll";
  ${enter_block}
)";

// The branch back comes last, or the assembler would copy a short body to get it there.
// The leader claims while the others finish. They have all read the ticket's end once they are at the barrier.
constexpr std::string_view kAfterBody = R"(
$_block_end:
  ${finish_copies}
  bar.warp.sync 0xffffffff;
  ${find_control}
  ld.volatile.shared.u32 %_end, [%_control+${control.end}];
  ${advance}
  setp.lt.u32 %_more, %_cursor, %_end;
  ${between_blocks}
  @%_more bra.uni $_block;

  ${find_leader}
  ${clear}
  @!%_leads bra $_claimed;
  ${next_ticket}
  ${cut_run}
$_claimed:
  bar.sync ${barrier};
  ${publish}
  bra.uni $_ticket;

$_leave:
  ${find_leader}
  @!%_leads ret;
  ${leave}
  ret;
)";

// The assembler hoists what all logical blocks share out of the loop, even if it must then spill. It hoists less out of
// a loop with two entries, so a variant that is short of registers gets a second. No grid is empty: it is never taken.
constexpr std::string_view kSecondEntry = R"(
  ld.param.u32 %_cursor, [${record.grid.x}];
  setp.eq.u32 %_more, %_cursor, 0;
  @%_more bra.uni $_block_end;
)";

/// How the cursor moves through a ticket.
struct Stepping {
  std::string_view cut_run;  ///< Takes the next run from the leader's units, and keeps the rest.
  std::string_view enter_block;
  std::string_view advance;
};

constexpr Stepping kByBlocks = {
    .cut_run = R"(
      mov.u32 %_index, %_first;
      ${locate}
      ld.param.u32 %_a, [${record.grid.x}];
      sub.u32 %_a, %_a, %_run0;
      sub.u32 %_b, %_last, %_first;
      min.u32 %_a, %_a, %_b;
      add.u32 %_run1, %_run0, %_a;
      add.u32 %_first, %_first, %_a;
      st.shared.v2.u32 [%_control+${control.next_unit}], {%_first, %_last};
    )",
    .enter_block = "mov.u32 %_index, %_cursor;",
    .advance = "add.u32 %_cursor, %_cursor, 1;",
};

// With resized blocks the cursor counts the ticket's logical threads, a physical block's worth at a time.
constexpr Stepping kByThreads = {
    .cut_run = R"(
      st.shared.v2.u32 [%_control+${control.next_unit}], {%_last, %_last};
      ld.param.u32 %_a, [${record.unit_blocks}];
      mul.lo.u32 %_first, %_first, %_a;
      mul.lo.u32 %_a, %_last, %_a;
      ld.param.u32 %_b, [${record.count}];
      min.u32 %_run2, %_first, %_b;
      min.u32 %_a, %_a, %_b;
      sub.u32 %_a, %_a, %_run2;
      ld.param.u32 %_b, [${record.block_threads}];
      mul.lo.u32 %_run1, %_a, %_b;
    )",
    .enter_block = R"(
      .reg .b32 %_thread;
      ld.volatile.shared.u32 %_end, [%_control+${control.end}];
      ld.volatile.shared.u32 %_index, [%_control+${control.y}];
      mov.u32 %_thread, %tid.x;
      add.u32 %_thread, %_thread, %_cursor;
      setp.lt.u32 %_more, %_thread, %_end;
      @!%_more bra $_block_end;
    )",
    .advance = "mov.u32 %_a, %ntid.x; add.u32 %_cursor, %_cursor, %_a;",
};

void turn_exits_into_jumps(ptx::Function& kernel) {
  for_each_instruction(kernel, [](ptx::Instruction& instruction) {
    if (instruction.operation() != "ret" && instruction.operation() != "exit") return;
    instruction.opcode = "bra";
    instruction.operands = {name_operand(expand("$_block_end"))};
  });
}

// All dynamic shared arrays start at one address. Ours is aligned as the strictest, so that it is that address.
void declare_dynamic_shared_memory(ptx::Module& module) {
  ptx::Variable ours{.linkage = ".extern",
                     .space = ".shared",
                     .alignment = alignof(ControlWords),
                     .type = ".b8",
                     .name = expand("$_shared"),
                     .dimensions = {0}};
  for (const ptx::Item& item : module.items) {
    const auto* theirs = std::get_if<ptx::Variable>(&item);
    if (theirs != nullptr && theirs->space == ours.space && theirs->linkage == ours.linkage) {
      ours.alignment = std::max(ours.alignment, theirs->alignment);
    }
  }
  module.items.insert(module.items.begin(), std::move(ours));
}

// The barriers that an instruction may use for only some of the block's threads, one bit each.
std::uint32_t partial_barriers_of(const ptx::Instruction& instruction) {
  if (!instruction.opcode.starts_with("bar") || instruction.has(".warp") || instruction.has(".cluster")) return 0;
  const bool reduces = instruction.has(".red");
  if (instruction.operands.size() < (reduces ? 4U : 2U)) return 0;
  const std::string& id = instruction.operands[reduces ? 1 : 0].text;
  const std::optional<std::uint64_t> number = whole_number(id);
  const bool is_decimal = number && (id.size() == 1 || id[0] != '0');
  return is_decimal && *number < kBarriers ? 1U << *number : ~0U;
}

}  // namespace

// Warps that have finished the body must not arrive at a barrier at which others still meet in a smaller group.
std::optional<std::uint32_t> find_free_barrier(const ptx::KernelFacts& facts) {
  if (!facts.has(ptx::trait::kBarrier)) return 0;
  std::uint32_t taken = 0;
  for (const ptx::Function* function : facts.functions) {
    for_each_instruction(*function, [&](const ptx::Instruction& one) { taken |= partial_barriers_of(one); });
  }
  const std::uint32_t free = std::countr_one(taken);
  return free < kBarriers ? std::optional(free) : std::nullopt;
}

void wrap_in_loop(ptx::Module& module, const ptx::KernelFacts& facts, const Variant& variant) {
  const Stepping& stepping = variant.resized_blocks ? kByThreads : kByBlocks;
  const std::string barrier = concat(find_free_barrier(facts).value());
  const bool blocks_interfere = facts.has(ptx::trait::kSharedMemory | ptx::trait::kBarrier);

  const std::initializer_list<Blank> blanks = {
      {"barrier", barrier},
      {"find_control", std::string(kFindControl)},
      {"find_leader", std::string(kFindLeader)},
      {"leader_registers", leader::registers()},
      {"first_ticket", leader::first_ticket()},
      {"next_ticket", leader::next_ticket()},
      {"leave", leader::leave()},
      {"clear", std::string(kClear)},
      {"cut_run", expand(stepping.cut_run, {{"locate", locate_in_grid("%_run0", "%_run2", "%_run3")}})},
      {"publish", std::string(kPublish)},
      {"second_entry", std::string(variant.register_limit != 0 ? kSecondEntry : "")},
      {"enter_block", std::string(stepping.enter_block)},
      {"advance", std::string(stepping.advance)},
      {"finish_copies", facts.has(ptx::trait::kAsyncCopy) ? "cp.async.wait_all;" : ""},
      {"between_blocks", blocks_interfere ? concat("@%_more bar.sync ", barrier, ';') : ""},
  };
  ptx::Function& kernel = kernel_of(module);
  turn_exits_into_jumps(kernel);
  prepend(kernel, expand(kBeforeBody, blanks));
  append(kernel, expand(kAfterBody, blanks));
  declare_dynamic_shared_memory(module);
  module.version = std::max(module.version, kWarpSyncVersion);
}

}  // namespace elastic::rewrite
