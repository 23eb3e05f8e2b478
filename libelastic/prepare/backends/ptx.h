#pragma once

#include <optional>

#include "image/image.h"
#include "predict/features.h"
#include "prepare/backend.h"
#include "prepare/rounding.h"
#include "rewrite/judge.h"

namespace elastic::prepare {

/// A rewritten kernel, ready for the compiler.
struct KernelText {
  std::string ptx;
  std::vector<std::string> options;
  std::vector<std::string> variables;  ///< See rewrite::Rewritten.
};

/// Rewrites an image's PTX, which it parses once for all of its kernels.
class PtxBackend final : public Backend {
 public:
  PtxBackend(const image::Image& image, std::uint32_t architecture);
  PtxBackend(const PtxBackend&) = delete;
  PtxBackend& operator=(const PtxBackend&) = delete;

  Route route() const override { return Route::ptx; }
  std::vector<std::string> kernels() const override;
  rewrite::Eligibility analyse(std::string_view kernel) override;
  /// Fails with Reason::rounding unless the code has the original's arithmetic.
  Built build(std::string_view kernel, const rewrite::Variant&, Compiler&, std::size_t first_compiler) override;
  double intensity_of(std::string_view kernel, const predict::Launch& launch) override;

  Result<KernelText> rewrite(std::string_view kernel, const rewrite::Variant&, std::span<const rewrite::Pin> pins = {});

 private:
  Result<> read(const image::Image& image);
  const ptx::Function* find(std::string_view kernel) const {
    return analysis_ ? analysis_->find_kernel(kernel) : nullptr;
  }

  const std::uint32_t architecture_;
  ptx::Module module_;
  bool is_linked_ = false;
  std::string cubin_;  ///< The original; empty if the driver assembles it.
  std::vector<std::string> options_;
  std::optional<ptx::Analysis> analysis_;
  std::optional<predict::FeatureFinder> finder_;
  rewrite::Judge judge_{module_};
  rewrite::Eligibility without_ptx_ = rewrite::refuse(Reason::no_ptx);  ///< For each kernel that `module_` lacks.

  /// Of the kernel that was built last, whose other variants come next.
  const ptx::Function* rounded_ = nullptr;
  Result<std::optional<Rounding>> rounding_;
};

}  // namespace elastic::prepare
