// Afterwards the kernel begins by defining every logical id, from the launch record and what the next pass sets.
// %elastic_index is the block's (or cluster's) place in the window, and with resized blocks %elastic_thread counts
// threads from that block's first. In a plain loop %elastic_index is the block's x, and the control words have the
// rest. None of this has an effect, so the assembler drops what is not read.

#include "rewrite/passes.h"
#include "rewrite/snippet.h"
#include "support/text.h"

namespace elastic::rewrite {
namespace {

// Two multiplications give the top word of the 96-bit product; see device::reciprocal_of.
std::string divide(const char* number, const char* divisor, const char* reciprocal, const char* quotient,
                   const char* remainder) {
  return expand(R"(
    ld.param.u64 %_wide, [${reciprocal}];
    mov.b64 {%_low, %_high}, %_wide;
    add.u32 %_successor, ${number}, 1;
    mul.hi.u32 %_low, %_successor, %_low;
    cvt.u64.u32 %_wide, %_low;
    mad.wide.u32 %_wide, %_successor, %_high, %_wide;
    mov.b64 {%_low, ${quotient}}, %_wide;
    ld.param.u32 %_low, [${divisor}];
    mul.lo.u32 %_low, ${quotient}, %_low;
    sub.u32 ${remainder}, ${number}, %_low;
  )",
                {{"number", number},
                 {"divisor", divisor},
                 {"reciprocal", reciprocal},
                 {"quotient", quotient},
                 {"remainder", remainder}});
}

std::string thread_ids() {
  return ".reg .b32 %_tid_x, %_tid_y, %_tid_z, %_ntid_x, %_ntid_y, %_ntid_z;" +
         divide("%_thread", "${record.block_threads}", "${record.block_threads_reciprocal}", "%_row", "%_column") +
         "add.u32 %_index, %_index, %_row;" +
         divide("%_column", "${record.block.x}", "${record.block_x_reciprocal}", "%_row", "%_tid_x") +
         divide("%_row", "${record.block.y}", "${record.block_y_reciprocal}", "%_tid_z", "%_tid_y") + R"(
    ld.param.u32 %_ntid_x, [${record.block.x}];
    ld.param.u32 %_ntid_y, [${record.block.y}];
    ld.param.u32 %_ntid_z, [${record.block.z}];
  )";
}

// `id` is "ctaid" or "clusterid".
std::string grid_ids(const char* id, const std::string& position) {
  return expand(R"(
    .reg .b32 %_${id}_x, %_${id}_y, %_${id}_z, %_n${id}_x, %_n${id}_y, %_n${id}_z;
    ${position}
    mov.u32 %_${id}_x, %_x;
    mov.u32 %_${id}_y, %_y;
    mov.u32 %_${id}_z, %_z;
    ld.param.u32 %_n${id}_x, [${record.grid.x}];
    ld.param.u32 %_n${id}_y, [${record.grid.y}];
    ld.param.u32 %_n${id}_z, [${record.grid.z}];
  )",
                {{"id", id}, {"position", position}});
}

// A launch without clusters has clusters of one block.
std::string block_ids_in_clusters() {
  std::string text;
  for (const char* axis : {"x", "y", "z"}) {
    text += expand(R"(
      .reg .b32 %_ctaid_${axis}, %_nctaid_${axis};
      mov.u32 %_high, %cluster_nctaid.${axis};
      mov.u32 %_low, %cluster_ctaid.${axis};
      mad.lo.u32 %_ctaid_${axis}, %_clusterid_${axis}, %_high, %_low;
      mul.lo.u32 %_nctaid_${axis}, %_nclusterid_${axis}, %_high;
    )",
                   {{"axis", axis}});
  }
  return text;
}

constexpr std::string_view kScratch = R"(
  .reg .b32 %_column, %_row, %_successor, %_low, %_high;
  .reg .b64 %_wide;
)";

// A division for each block would slow short blocks, most of all beside a kernel that keeps the multipliers busy.
constexpr std::string_view kPositionFromLeader = R"(
  mov.u32 %_x, %_index;
  ld.shared.u32 %_y, [%_control+${control.y}];
  ld.shared.u32 %_z, [%_control+${control.z}];
)";

constexpr std::string_view kDynamicSharedSize = R"(
  .reg .b32 %_dynamic_smem_size;
  ld.param.u32 %_dynamic_smem_size, [${record.dynamic_shared_bytes}];
)";

}  // namespace

std::string locate_in_grid(const char* x, const char* y, const char* z) {
  return concat('{', kScratch, R"(
    ld.param.u32 %_column, [${record.first_column}];
    add.u32 %_column, %_column, %_index;
  )",
                divide("%_column", "${record.grid.x}", "${record.grid_x_reciprocal}", "%_row", x), R"(
    ld.param.u32 %_low, [${record.first_row}];
    add.u32 %_row, %_row, %_low;
  )",
                divide("%_row", "${record.grid.y}", "${record.grid_y_reciprocal}", z, y), '}');
}

void compute_ids(ptx::Module& module, const Variant& variant) {
  std::string text = concat(kScratch, ".reg .b32 %_x, %_y, %_z;");
  if (variant.resized_blocks) text += thread_ids();
  const bool by_rows = variant.mode == Mode::loop && !variant.resized_blocks;
  const std::string position = by_rows ? std::string(kPositionFromLeader) : locate_in_grid("%_x", "%_y", "%_z");
  if (variant.mode == Mode::slice && knows_clusters(module)) {
    text += grid_ids("clusterid", position) + block_ids_in_clusters();
  } else {
    text += grid_ids("ctaid", position);
  }
  if (variant.mode == Mode::loop) text += kDynamicSharedSize;
  prepend(kernel_of(module), text);
}

}  // namespace elastic::rewrite
