#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "device/launch_record.h"
#include "prepare/source.h"
#include "support/options.h"

// Which variants a kernel gets. The library and `elastic prepare` must agree, or the cache would miss.
namespace elastic::prepare {

/// A kernel, and a launch of it.
struct Candidate {
  const std::string& name;
  const rewrite::Eligibility& eligibility;
  device::Extent block;
  bool in_clusters = false;
  bool block_may_change = false;  ///< A later launch with another block must find a form too.
  /// The most registers with which blocks of so many threads keep the original's occupancy.
  std::function<std::uint32_t(std::uint32_t threads)> register_limit_for;
  bool may_pause = false;  ///< Checkpoints need slices, even of a kernel that loops.
};

using BuildVariant = std::function<Built(const rewrite::Variant&)>;

struct Forms {
  std::vector<CompiledKernel> all;   ///< One with a register limit comes straight before its twin without.
  std::optional<Failure> failure;    ///< Of the last that the launch needs.
  rewrite::Eligibility eligibility;  ///< By the route that they took.
  std::string why_patched;           ///< How the kernel's first route failed, if it had to leave that.
};

/// Whether the eligibility and the settings both allow the mode.
bool may_use(const Options& options, const Candidate& kernel, Mode mode);

/// Changes to a patch, which needs no compiler, where that gives the launch all that the PTX would. Returns the
/// eligibility by the route that it takes.
rewrite::Eligibility settle_route(const Options& options, Source& source, const Candidate& kernel);

/// A kernel whose PTX yields no form is patched if it can be. `build` asks `source`, which then stays on that route.
Forms build_variants(const Options& options, Source& source, const Candidate& kernel, const BuildVariant& build);

}  // namespace elastic::prepare
