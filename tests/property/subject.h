#pragma once

#include <string>
#include <vector>

#include "device/launch_record.h"
#include "ptx/analysis.h"
#include "rewrite/eligibility.h"
#include "rewrite/rewrite.h"

namespace elastic::property {

inline constexpr rewrite::Variant kLoop{.mode = Mode::loop};
inline constexpr rewrite::Variant kResizedLoop{.mode = Mode::loop, .resized_blocks = true};
inline constexpr rewrite::Variant kSlice{.mode = Mode::slice};

/// A Case's module, parsed and judged. Failures of the parser and the rewriter are thrown.
class Subject {
 public:
  explicit Subject(const std::string& ptx);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  const ptx::Module& module() const { return module_; }
  const rewrite::Eligibility& eligibility() const { return eligibility_; }

  /// All that the verdict allows for blocks of this shape.
  std::vector<rewrite::Variant> variants(device::Extent block) const;

  rewrite::Rewritten rewrite(const rewrite::Variant& variant) const;

  /// Makes as if the analysis had missed a divergent exit.
  void overlook_divergent_exit();

 private:
  ptx::Module module_;
  ptx::KernelFacts facts_;
  rewrite::Eligibility eligibility_;
};

std::string describe(const rewrite::Variant& variant);

}  // namespace elastic::property
