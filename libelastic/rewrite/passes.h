#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ptx/analysis.h"
#include "ptx/syntax.h"
#include "rewrite/rewrite.h"

// The passes, in the order in which passes.cpp runs them, each after what the eligibility must know of its limits.
// Each has a file of its name, which opens with the invariant that it sets up.
namespace elastic::rewrite {

ptx::Module extract(const ptx::Module& module, const ptx::KernelFacts& facts);
/// The one kernel of an extracted module.
ptx::Function& kernel_of(ptx::Module& module);

void pin_rounding(ptx::Module& module, std::span<const Pin> pins);

/// What `redirect_module_state` cannot handle in this kernel; empty if nothing.
std::string find_unreachable_state(const ptx::KernelFacts& facts);
/// Whether it has a few `.const` variables, and uses their addresses only to read them.
bool can_copy_constants(const ptx::KernelFacts& facts);
/// Returns the variables of the address table.
std::vector<std::string> redirect_module_state(ptx::Module& module, bool copied_constants = false);

bool has_room_for_launch_record(const ptx::Module& module, const ptx::KernelFacts& facts);
void add_launch_record(ptx::Module& module, const ptx::KernelFacts& facts);

/// Whether the PTX is recent enough to name clusters, and so to be launched with them.
inline bool knows_clusters(const ptx::Module& module) { return module.architecture() >= 90; }
void replace_ids(ptx::Module& module, const Variant& variant);
/// A snippet that finds place %elastic_index of the window in the grid, and sets three registers to its x, y and z.
std::string locate_in_grid(const char* x, const char* y, const char* z);
void compute_ids(ptx::Module& module, const Variant& variant);

void index_slice(ptx::Module& module);

/// A barrier at which a worker's threads can meet without disturbing the body's.
std::optional<std::uint32_t> find_free_barrier(const ptx::KernelFacts& facts);
void wrap_in_loop(ptx::Module& module, const ptx::KernelFacts& facts, const Variant& variant);

void set_launch_bounds(ptx::Module& module, const Variant& variant);

}  // namespace elastic::rewrite
