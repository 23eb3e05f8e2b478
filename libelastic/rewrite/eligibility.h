#pragma once

#include <cstdint>
#include <string>

#include "device/launch_record.h"
#include "ptx/analysis.h"
#include "rewrite/rewrite.h"
#include "support/mode.h"
#include "support/reason.h"
#include "support/route.h"

namespace elastic::rewrite {

/// Which of a kernel's launches end in a partition of any size. From `whole_gpu` on, it waits for no other launch.
enum class Confinable : std::uint8_t {
  never,
  if_listed,
  whole_gpu,    ///< None, since its blocks may wait for each other.
  large_grids,  ///< Those that do not fit the whole GPU at once, and so cannot have a barrier among all their blocks.
  always,
};

/// Which modes a kernel can take.
struct Eligibility {
  Reason against_loop = Reason::none;
  Reason against_slice = Reason::none;
  std::string detail;  ///< Such as the unknown opcode; may be empty.
  bool resizable_blocks = false;
  bool counts_resident_blocks = false;  ///< So an SM must never hold more of its blocks than of the original's.
  bool assumes_warps_in_rows = false;   ///< Loop mode's condition on the launch; see ptx::KernelFacts.
  bool assumes_whole_warps = false;     ///< A stricter one.
  bool assumes_flat_grid = false;       ///< Every mode's condition on the launch.
  bool needs_copied_constants = false;  ///< It has no form without.
  bool slices_clusters = false;         ///< Whether slices may be launched with clusters, which needs PTX for sm_90.
  Confinable confinable = Confinable::never;
  bool is_seen_to_wait = false;  ///< Whatever else is against it.
  Route route = Route::none;     ///< Whose analysis this is; none if neither could read the kernel.

  /// Whether loop mode's conditions hold for blocks of this shape.
  bool loops_with(device::Extent block) const {
    if (block.x % 32 == 0) return true;
    return !assumes_whole_warps && (!assumes_warps_in_rows || block.size() == block.x);
  }

  /// A user's rule says that it never waits.
  void vouch() {
    if (confinable != Confinable::never) confinable = Confinable::always;
  }

  bool may_wait_for_others() const { return confinable < Confinable::whole_gpu; }

  bool is_rewritable() const { return allows(Mode::loop) || allows(Mode::slice); }
  Route route_taken() const { return is_rewritable() ? route : Route::none; }
  bool allows(Mode mode) const {
    return (divided_by(mode) == Divides::seats && against_loop == Reason::none) ||
           (divided_by(mode) == Divides::time && against_slice == Reason::none) ||
           (divided_by(mode) == Divides::sms && confinable >= Confinable::large_grids);
  }
};

Eligibility judge(const ptx::Module& module, const ptx::KernelFacts& facts);

/// Why a mode is missing, in one line; empty if none is.
std::string explain(const Eligibility& eligibility);

/// Why the eligibility does not allow the variant, in one line; empty if it does.
std::string refusal_of(const Eligibility& eligibility, const Variant& variant);

/// That of a kernel that cannot be rewritten.
Eligibility refuse(Reason reason, std::string detail = {});

}  // namespace elastic::rewrite
