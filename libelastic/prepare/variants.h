#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "device/launch_record.h"
#include "rewrite/eligibility.h"
#include "rewrite/rewrite.h"
#include "support/options.h"
#include "support/result.h"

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
};

/// Compiles a variant, and gives the registers that it takes.
using CompileVariant = std::function<Result<std::uint32_t>(const rewrite::Variant&)>;

/// Whether the eligibility and the settings both allow the mode.
bool may_use(const Options& options, const Candidate& kernel, Mode mode);

/// One with a register limit comes straight after its twin without. Gives the outcome of the last that the launch
/// needs.
Result<> compile_variants(const Options& options, const Candidate& kernel, const CompileVariant& compile);

}  // namespace elastic::prepare
